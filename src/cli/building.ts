// What `compile` and `build` share: the flags for the target, and the files of a module.
import { join, parse } from "node:path";
import { gzipSync } from "fflate";
import type { TargetKind } from "../abi/target.js";
import type { EmittedModule } from "../aot/emit-module.js";
import type { CompileOptions, Feature } from "../driver/index.js";
import { type OutputFile, STANDARD_STREAM } from "./files.js";
import type { Assignments } from "./flags.js";
import type { Terminal } from "./terminal.js";

export interface BuildingFlags {
  readonly output?: string;
  readonly dumpDir?: string;
  readonly target?: TargetKind;
  readonly features?: readonly Feature[];
  readonly limit?: Assignments;
}

/** TypeScript looks for the types of `add.mjs` in `add.d.mts`. */
const DECLARATION_EXTENSIONS: Readonly<Record<string, string>> = { ".mjs": ".d.mts" };

/** Each note is shown once. */
export function optionsOf(
  { target, features, limit }: BuildingFlags,
  terminal: Terminal,
): CompileOptions & Required<Pick<CompileOptions, "onNote">> {
  const notes = new Set<string>();
  return {
    target,
    features,
    limits: Object.fromEntries([...(limit ?? [])].map(([name, value]) => [name, Number(value)])),
    onNote(note) {
      if (!notes.has(note)) terminal.note(note);
      notes.add(note);
    },
  };
}

export function moduleFiles({ code, declarations }: EmittedModule, path: string, terminal: Terminal): OutputFile[] {
  if (path === STANDARD_STREAM) return [{ path, content: code }];
  const bytes = new TextEncoder().encode(code);
  const [plain, gzipped] = [bytes, gzipSync(bytes)].map(({ length }) => (length / 1000).toFixed(1));
  terminal.note(`the module is ${gzipped} KB gzipped, of ${plain} KB`);
  const { dir, name, ext } = parse(path);
  return [
    { path, content: code },
    { path: join(dir, name + (DECLARATION_EXTENSIONS[ext] ?? ".d.ts")), content: declarations },
  ];
}
