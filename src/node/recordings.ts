import { dirname, isAbsolute, join } from "node:path";
import { type Revived, revive } from "../aot/revive.js";
import { type LoadedProgram, load } from "../driver/index.js";
import { parseRecording } from "../driver/recording.js";
import type { ImportResolver } from "../frontend/index.js";
import { decodeText } from "../frontend/syntax/source.js";

export interface RecordingHost {
  readFile(path: string): Uint8Array;
  /** The recording may add folders to those that the host looks in. */
  resolverFor(include: readonly string[]): ImportResolver;
  onNote(note: string): void;
}

/** The variants of the recording at `path`, from the files on disk. */
export function reviveRecording(path: string, { readFile, resolverFor, onNote }: RecordingHost): Revived[] {
  const locate = (file: string): string => (isAbsolute(file) ? file : join(dirname(path), file));
  const programs = new Map<string, LoadedProgram>();
  const read = (file: string, include: readonly string[]): LoadedProgram => {
    const [key, fileName] = [JSON.stringify([file, include]), locate(file)];
    const program =
      programs.get(key) ?? load(readFile(fileName), { fileName, resolveImport: resolverFor(include.map(locate)) });
    programs.set(key, program);
    return program;
  };
  return parseRecording(decodeText(readFile(path)), path).flatMap((variant) => revive(variant, read, onNote));
}
