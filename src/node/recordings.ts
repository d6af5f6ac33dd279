import { dirname, isAbsolute, join } from "node:path";
import { type ProgramReader, type Revived, revive } from "../aot/revive.js";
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
export function reviveRecording(path: string, host: RecordingHost): Revived[] {
  const read = programReader((file) => (isAbsolute(file) ? file : join(dirname(path), file)), host);
  return parseRecording(decodeText(host.readFile(path)), path).flatMap((variant) => revive(variant, read, host.onNote));
}

/** It reads each file once. */
export function programReader(
  locate: (file: string) => string,
  { readFile, resolverFor }: Omit<RecordingHost, "onNote">,
): ProgramReader {
  const programs = new Map<string, LoadedProgram>();
  return (file, include) => {
    const [key, fileName] = [JSON.stringify([file, include]), locate(file)];
    const program =
      programs.get(key) ?? load(readFile(fileName), { fileName, resolveImport: resolverFor(include.map(locate)) });
    programs.set(key, program);
    return program;
  };
}
