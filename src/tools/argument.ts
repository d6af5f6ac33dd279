// The value of one `--arg`.
import { CompileError, type Location, SourceFile, suggestName } from "../ir/index.js";

export type ArgumentText = { readonly at: Location } & (
  | { readonly kind: "scalar"; readonly value: number | bigint | boolean | null }
  | { readonly kind: "float"; readonly value: number }
  | { readonly kind: "alias"; readonly of: string }
  | { readonly kind: "generated" }
  | { readonly kind: "file"; readonly path: string; readonly member?: string }
);

const WORDS = new Map([
  ["True", true],
  ["False", false],
  ["None", null],
]);

export function parseArgument(name: string, given: string): ArgumentText {
  const text = given.trim();
  const at = { source: new SourceFile(`--arg ${name}`, text), start: 0, end: text.length };
  const word = WORDS.get(text);
  if (word !== undefined) return { at, kind: "scalar", value: word };
  const [, sign, digits] = /^([+-]?)(.*)$/s.exec(text.replace(/(?<=\d)_(?=\d)/g, "")) ?? [];
  if (/^(\d{1,400}|0x[\da-f]{1,400})$/i.test(digits)) {
    const whole = sign === "-" ? -BigInt(digits) : BigInt(digits);
    return { at, kind: "scalar", value: Number.isSafeInteger(Number(whole)) ? Number(whole) : whole };
  }
  if (/^((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$/i.test(digits)) {
    const magnitude = /^inf/i.test(digits) ? Infinity : Number(digits);
    return { at, kind: "float", value: sign === "-" ? -magnitude : magnitude };
  }
  if (text.startsWith("@")) return { at, kind: "alias", of: text.slice(1) };
  const [, archive, member] = /^(.*?\.(?:npz|safetensors)):(.+)$/is.exec(text) ?? [];
  if (archive) return { at, kind: "file", path: archive, member };
  // One letter before a colon is a drive on Windows.
  if (/^[a-z]{2,}:/i.test(text) && !/\.(npy|npz|safetensors)$/i.test(text)) return { at, kind: "generated" };
  if (/[/\\]|\.[a-z]\w*$/i.test(text)) return { at, kind: "file", path: text };
  const help =
    suggestName(text, WORDS.keys()) ??
    "give a .npy file, a number, True, False, None, @NAME, or an array to generate such as zeros:1024 or randn:64x64:fp16";
  throw new CompileError(`this is not a value for '${name}'`, at, help);
}
