// `--signature`, named (`x_ptr=*fp16:16,out_ptr=@x_ptr`) or positional as in Triton's AOT tool (`*fp32:16,i32,1024`).

import { BYTES_PER_ELEMENT, type DType, isArrayType, type ParameterType } from "../abi/types.js";
import { type Constant, type KernelParameter, parseConstant } from "../frontend/index.js";
import { CompileError, suggestName } from "../ir/diagnostics.js";
import { isPowerOfTwo } from "../ir/types.js";
import type { Kernel } from "./kernel.js";

type SignatureEntry =
  | {
      readonly kind: "type";
      readonly type: ParameterType;
      readonly divisibility?: number;
      readonly shape?: readonly number[];
    }
  | { readonly kind: "constant"; readonly value: Constant }
  | { readonly kind: "alias"; readonly of: string };

export type Signature = ReadonlyMap<string, SignatureEntry>;

const DTYPES = Object.keys(BYTES_PER_ELEMENT);

/** Other spellings that Triton's signatures and IR use. */
const SYNONYMS = new Map<string, DType>([
  ["u1", "i1"],
  ["f16", "fp16"],
  ["f32", "fp32"],
  ["f64", "fp64"],
]);

/** A comma within brackets does not end an item, and one may follow the last. */
export function splitItems(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number("([".includes(character)) - Number(")]".includes(character));
    if (character === "," && depth <= 0) items.push("");
    else items[items.length - 1] += character;
  }
  if (items.at(-1)?.trim() === "") items.pop();
  return items.map((item) => item.trim());
}

/** The text of each entry, with the parameter that it is for. */
export function signatureEntries(text: string, kernel: Kernel): [name: string, entry: string][] {
  const items = splitItems(text);
  const namedCount = items.filter((item) => item.includes("=")).length;
  if (namedCount > 0 && namedCount < items.length) {
    throw invalid("it mixes named and positional entries", "write every entry as NAME=TYPE");
  }
  return namedCount === items.length ? items.map(splitNamed) : namePositions(items, kernel);
}

export function parseSignature(text: string, kernel: Kernel): Signature {
  const signature = new Map<string, SignatureEntry>();
  for (const [name, item] of signatureEntries(text, kernel)) {
    if (signature.has(name)) throw invalid(`it names '${name}' twice`);
    const entry = parseEntry(item, name);
    if (parameterNamed(kernel, name).constexpr && entry?.kind !== "constant" && entry) {
      throw invalid(`'${name}' is a constexpr, which takes a value and no type`, `use -D ${name}=VALUE`);
    }
    if (entry) signature.set(name, entry);
  }
  for (const name of signature.keys()) checkAlias(name, signature, kernel);
  return signature;
}

/** The parameter at the end of a chain of `@`s. */
export function aliasRoot(name: string, signature: Signature): string {
  const seen = new Set<string>();
  let root = name;
  for (let entry = signature.get(root); entry?.kind === "alias"; entry = signature.get(root)) {
    if (seen.has(root)) throw invalid(`'${name}' shares its array in a circle`, "give one of them a type");
    seen.add(root);
    root = entry.of;
  }
  return root;
}

export function parameterNamed(kernel: Kernel, name: string): KernelParameter {
  const found = kernel.parameters.find((parameter) => parameter.name === name);
  if (found) return found;
  const names = kernel.parameters.map((parameter) => parameter.name);
  const help = suggestName(name, names) ?? `its parameters are ${names.join(", ") || "none"}`;
  throw new CompileError(`kernel '${kernel.name}' has no parameter '${name}'`, kernel.location, help);
}

function invalid(problem: string, help?: string): CompileError {
  return new CompileError(`bad signature: ${problem}`, undefined, help);
}

function splitNamed(item: string): [name: string, entry: string] {
  const at = item.indexOf("=");
  return [item.slice(0, at).trim(), item.slice(at + 1).trim()];
}

/** A positional signature leaves out either all the constexprs, or any number of those that end the list. */
function namePositions(items: readonly string[], kernel: Kernel): [name: string, entry: string][] {
  const runTime = kernel.parameters.filter((parameter) => !parameter.constexpr);
  const leading = kernel.parameters.filter(({ constexpr }, index) => index < items.length || !constexpr);
  const parameters = [runTime, leading].find((list) => list.length === items.length);
  if (parameters) return parameters.map(({ name }, index) => [name, items[index]]);
  throw new CompileError(
    `the signature has ${items.length} entries, and kernel '${kernel.name}' has ${kernel.parameters.length} parameters`,
    kernel.location,
    `give one for each of ${kernel.parameters.map(({ name }) => name).join(", ")}, or write NAME=TYPE`,
  );
}

/** Triton writes `constexpr` for a value that is given elsewhere, which says nothing. */
function parseEntry(item: string, name: string): SignatureEntry | undefined {
  if (item === "constexpr") return undefined;
  if (item.startsWith("@")) return { kind: "alias", of: item.slice(1) };
  if (/^([-+.\d'"]|(True|False|None)$|tl\.)/.test(item)) {
    return { kind: "constant", value: parseConstant(item, `--signature ${name}`) };
  }
  const [, element, sizes] = item.match(/^(\w+)\s*\[(.*)\]$/s) ?? [];
  if (element) return { kind: "type", type: parseType(`*${element}`, name), shape: parseShape(sizes, name) };
  const [spelling, hint, ...rest] = item.split(":").map((part) => part.trim());
  const type = parseType(spelling, name);
  if (hint === undefined) return { kind: "type", type };
  const divisibility = /^\d{1,9}$/.test(hint) && rest.length === 0 ? Number(hint) : 0;
  if (!isPowerOfTwo(divisibility) || !(isArrayType(type) || /^[iu]/.test(type))) {
    throw invalid(
      `'${item}' is no promise that '${name}' can keep`,
      "an array or an integer may end in a power of two, as in i32:16",
    );
  }
  // Triton's AOT tool reads `i32:1` as "equal to one".
  return divisibility === 1 && !isArrayType(type)
    ? { kind: "constant", value: 1n }
    : { kind: "type", type, divisibility };
}

function parseShape(text: string, name: string): number[] {
  const sizes = text.trim() === "" ? [] : text.split(",");
  if (sizes.every((size) => /^\s*\d{1,10}\s*$/.test(size))) return sizes.map(Number);
  throw invalid(`[${text}], given for '${name}', is not a shape`, "write whole numbers, as in fp32[64,768]");
}

export function parseType(spelling: string, name: string): ParameterType {
  const [, star, element = ""] = spelling.match(/^(?:(\*)k?)?(.*)$/s) ?? [];
  const dtype = SYNONYMS.get(element) ?? element;
  if (DTYPES.includes(dtype)) return `${star ?? ""}${dtype}` as ParameterType;
  throw invalid(`'${spelling}', given for '${name}', is not a type`, suggestDType(element));
}

/** The nearest element type, also to a spelling of NumPy's, or else all of them. */
export function suggestDType(spelling: string): string {
  const respelled = spelling.replace("float", "fp").replace(/^(?:(u)int|(i)nt)/, "$1$2");
  return suggestName(respelled, DTYPES) ?? `the types are ${DTYPES.join(", ")}`;
}

function checkAlias(name: string, signature: Signature, kernel: Kernel): void {
  const root = aliasRoot(name, signature);
  if (root === name) return;
  const entry = signature.get(root);
  const isArray = entry === undefined || (entry.kind === "type" && isArrayType(entry.type));
  if (parameterNamed(kernel, root).constexpr || !isArray)
    throw invalid(`'${name}' cannot share '${root}', which is not an array`);
}
