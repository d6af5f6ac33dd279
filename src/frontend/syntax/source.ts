import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import { SourceFile } from "../../ir/location.js";
import { readCells } from "./cells.js";

/** Text or bytes as a source file: in UTF-8 or UTF-16, with or without a byte order mark. */
export function readSource(name: string, content: string | Uint8Array): SourceFile {
  const whole = new SourceFile(
    name,
    typeof content === "string" ? content.replace(/^\uFEFF/, "") : decodeText(content),
  );
  const file = readCells(whole) ?? whole;
  if (file.text.length > LIMITS.sourceLength) {
    const start = { source: new SourceFile(name, file.text.slice(0, 200)), start: 0, end: 0 };
    const help = "move the kernel and its helpers to a file of their own";
    throw new CompileError(`the file is longer than the limit of ${LIMITS.sourceLength} characters`, start, help);
  }
  return file;
}

/** A notebook's pictures do not count as source, so it may be far longer than the limit. Engines allow little more than this. */
const DECODED_BYTES = 2 ** 28;

export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, DECODED_BYTES));
}

function encodingOf([first, second]: Uint8Array): string {
  // Without a mark, UTF-16 shows by the zero byte of its first character, which in Python is ASCII.
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return "utf-16be";
  return "utf-8";
}
