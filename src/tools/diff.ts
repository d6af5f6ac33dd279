import { structuredPatch } from "diff";
import { EMIT_STAGES, type EmitStage } from "../driver/emit-stages.js";

/** The files of a dump folder, by their paths within it. */
export type DumpFolder = ReadonlyMap<string, Uint8Array>;

/** A run of changes with its context. Each line starts with a space, `-` or `+`. */
export interface Hunk {
  readonly oldStart: number;
  readonly oldLines: number;
  readonly newStart: number;
  readonly newLines: number;
  readonly lines: readonly string[];
}

export type Change =
  | { readonly kind: "same" }
  | { readonly kind: "removed" }
  | { readonly kind: "added" }
  | { readonly kind: "binary"; readonly oldBytes: number; readonly newBytes: number }
  | { readonly kind: "text"; readonly hunks: readonly Hunk[] };

export interface FileComparison {
  readonly name: string;
  readonly stage: EmitStage;
  readonly change: Change;
}

/** The search for the shortest diff is quadratic in its length. Past this, the whole file counts as replaced. */
const MAX_EDIT_LENGTH = 2000;

/** Compares the dumps of two folders, earliest stage first. Other files are left out. */
export function compareDumps(before: DumpFolder, after: DumpFolder): FileComparison[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .flatMap((name) => {
      const stage = stageOfDump(name);
      return stage ? [{ name, stage, change: compareFile(stage, before.get(name), after.get(name)) }] : [];
    })
    .sort((a, b) => EMIT_STAGES.indexOf(a.stage) - EMIT_STAGES.indexOf(b.stage));
}

/** A dump's extension is its stage. */
export function stageOfDump(fileName: string): EmitStage | undefined {
  return EMIT_STAGES.find((stage) => fileName.endsWith(`.${stage}`));
}

function compareFile(stage: EmitStage, before: Uint8Array | undefined, after: Uint8Array | undefined): Change {
  if (!before) return { kind: "added" };
  if (!after) return { kind: "removed" };
  if (before.length === after.length && before.every((byte, i) => byte === after[i])) return { kind: "same" };
  if (stage === "wasm") return { kind: "binary", oldBytes: before.length, newBytes: after.length };
  const hunks = diffText(textOf(before), textOf(after));
  return hunks.length === 0 ? { kind: "same" } : { kind: "text", hunks };
}

/** A checkout on Windows may have changed the line ends, which is no difference. */
function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

function diffText(before: string, after: string): readonly Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDIT_LENGTH });
  if (patch) return patch.hunks;
  const [removed, added] = [before, after].map((text) => text.trimEnd().split("\n"));
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }];
}

/** A kernel's dumps, by variant. `tilec build` gives each variant a folder, and `compile` has just the one. */
export function byKernel(files: readonly FileComparison[]): Map<string, FileComparison[][]> {
  const names = new Set(files.map(({ name }) => name));
  const kernels = new Map<string, Map<string, FileComparison[]>>();
  for (const file of files) {
    const [, folder, own] = file.name.match(/^(.*?)([^/.]*)[^/]*$/s) ?? [];
    // The kernels of a function of arrays have its name and a number.
    const stem = own.replace(/_\d+$/, "");
    const kernel = names.has(`${folder}${stem}.array`) ? stem : own;
    const variants = kernels.get(kernel) ?? new Map<string, FileComparison[]>();
    kernels.set(kernel, variants.set(folder, [...(variants.get(folder) ?? []), file]));
  }
  return new Map([...kernels.keys()].sort().map((name) => [name, [...(kernels.get(name)?.values() ?? [])]]));
}
