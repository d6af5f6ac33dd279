import * as fs from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { CompileError } from "../ir/diagnostics.js";
import type { Terminal } from "./terminal.js";

/** In place of a path, standard input or output. */
export const STANDARD_STREAM = "-";

export interface OutputFile {
  readonly path: string;
  readonly content: string | Uint8Array;
}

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

/** Runs a file operation, and words the system's refusal for the user. */
export function attempt<T>(action: string, path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new CompileError(`cannot ${action} ${path}: ${REASONS[code] ?? message}`);
  }
}

export function readFile(path: string): Uint8Array {
  return attempt("read", path, () => fs.readFileSync(path));
}

/** Writes files and standard output. If the files cannot all be written, nothing is. */
export function writeOutputs(outputs: readonly OutputFile[], { streams }: Terminal): void {
  writeFiles(outputs.filter(({ path }) => path !== STANDARD_STREAM));
  for (const { path, content } of outputs) if (path === STANDARD_STREAM) streams.stdout.write(content);
}

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => fs.existsSync(path) && fs.statSync(path, { bigint: true }));
  return first && second && first.isFile() && first.dev === second.dev && first.ino === second.ino;
}

/** Writes every file beside its place before it renames any, so that a failure leaves the old ones as they were. */
function writeFiles(files: readonly OutputFile[]): void {
  const staged: StagedFile[] = [];
  try {
    for (const [index, file] of files.entries()) {
      const next = attempt("write", file.path, () => stage(file, index));
      staged.push(next);
      attempt("write", file.path, next.prepare);
    }
    for (const [index, { commit }] of staged.entries()) attempt("write", files[index].path, commit);
  } finally {
    for (const { discard } of staged) discard();
  }
}

interface StagedFile {
  prepare(): void;
  commit(): void;
  discard(): void;
}

function stage({ path, content }: OutputFile, index: number): StagedFile {
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) {
    throw new CompileError(`cannot write ${path}: ${REASONS.EISDIR}`);
  }
  // A device or a pipe, such as /dev/null, is written to and never replaced.
  if (existing && !existing.isFile())
    return { prepare() {}, commit: () => fs.writeFileSync(path, content), discard() {} };
  const destination = existing ? fs.realpathSync(path) : path;
  const temporary = join(dirname(destination), `.${basename(destination).slice(0, 64)}.${process.pid}-${index}.tmp`);
  return {
    prepare() {
      if (existing) fs.accessSync(destination, fs.constants.W_OK);
      fs.mkdirSync(dirname(destination), { recursive: true });
      fs.writeFileSync(temporary, content, { mode: existing?.mode });
    },
    commit: () => fs.renameSync(temporary, destination),
    discard() {
      if (fs.existsSync(temporary)) fs.rmSync(temporary);
    },
  };
}
