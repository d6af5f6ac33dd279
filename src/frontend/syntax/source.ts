import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import { SourceFile } from "../../ir/location.js";

/** Text or bytes as a source file: in UTF-8 or UTF-16, with or without a byte order mark. */
export function readSource(name: string, content: string | Uint8Array): SourceFile {
  const text = typeof content === "string" ? content.replace(/^\uFEFF/, "") : decode(content);
  if (text.length > LIMITS.sourceLength) {
    const start = { source: new SourceFile(name, text.slice(0, 200)), start: 0, end: 0 };
    const help = "move the kernel and its helpers to a file of their own";
    throw new CompileError(`the file is longer than the limit of ${LIMITS.sourceLength} characters`, start, help);
  }
  return new SourceFile(name, text);
}

/** No character takes more than four bytes, so this is enough to tell a file that is too long, even for a string. */
function decode(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, 4 * LIMITS.sourceLength));
}

function encodingOf([first, second]: Uint8Array): string {
  // Without a mark, UTF-16 shows by the zero byte of its first character, which in Python is ASCII.
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return "utf-16be";
  return "utf-8";
}
