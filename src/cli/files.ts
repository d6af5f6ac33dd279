import * as fs from "node:fs";
import { CompileError } from "../ir/diagnostics.js";
import { asBytes } from "../runtime/device/elements.js";
import { type Source, sourceOf } from "../runtime/files/source.js";
import type { Terminal } from "./terminal.js";

/** In place of a path, standard input or output. */
export const STANDARD_STREAM = "-";

export interface OutputFile {
  readonly path: string;
  readonly content: string | Uint8Array;
}

/** One call of the system reads less than 2 GiB. */
const MAX_READ_BYTES = 2 ** 30;

const REASONS: Readonly<Record<string, string>> = {
  EACCES: "permission denied",
  EEXIST: "a file is in the way",
  EISDIR: "it is a folder",
  ENOENT: "no such file or folder",
  ENOSPC: "the disk is full",
  ENOTDIR: "a file stands where a folder is needed",
  EPERM: "permission denied",
  EROFS: "the file system is read-only",
};

/** The system's refusal, in words for the user. Any other error stays as it is. */
export function refusal(action: string, path: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === undefined ? error : new CompileError(`cannot ${action} ${path}: ${REASONS[code] ?? message}`);
}

export function attempt<T>(action: string, path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw refusal(action, path, error);
  }
}

export function readFile(path: string): Uint8Array {
  return attempt("read", path, () => fs.readFileSync(path));
}

/** A file to read parts of. A pipe has none, and is read whole. */
export function openSource(path: string): Source {
  const stats = attempt("read", path, () => fs.statSync(path));
  if (!stats.isFile()) return sourceOf(path, asBytes(readFile(path)));
  const { size } = stats;
  const read = (start: number, length: number): Uint8Array =>
    attempt("read", path, () => readPart(path, start, Math.min(length, size - start)));
  return { name: path, size, read };
}

function readPart(path: string, start: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  const file = fs.openSync(path, "r");
  try {
    for (let done = 0; done < length; ) {
      const count = fs.readSync(file, bytes.subarray(done, done + MAX_READ_BYTES), { position: start + done });
      if (count === 0) throw new CompileError(`cannot read ${path}: it has just become shorter`);
      done += count;
    }
    return bytes;
  } finally {
    fs.closeSync(file);
  }
}

/** Files and standard output, to be written when the command has ended. If it throws, none is. */
export function writeOutputs(outputs: readonly OutputFile[], terminal: Terminal): void {
  for (const output of outputs) terminal.outputs.push(output);
}

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => fs.existsSync(path) && fs.statSync(path, { bigint: true }));
  return first && second && first.isFile() && first.dev === second.dev && first.ino === second.ino;
}
