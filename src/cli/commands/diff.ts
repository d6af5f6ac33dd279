import { readdirSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { ChalkInstance } from "chalk";
import { CompileError } from "../../ir/diagnostics.js";
import {
  byKernel,
  type Change,
  compareDumps,
  type DumpFolder,
  type FileComparison,
  type Hunk,
  stageOfDump,
} from "../../tools/diff.js";
import { counted } from "../../tools/words.js";
import { EXIT } from "../exit.js";
import { attempt, readFile } from "../files.js";
import { type Terminal, table } from "../terminal.js";

export interface DiffFlags {
  readonly all?: boolean;
  readonly summary?: boolean;
}

type Folders = readonly [before: string, after: string];

export function diff(folders: Folders, flags: DiffFlags, terminal: Terminal): number {
  const { style } = terminal;
  const files = compareDumps(readDumps(folders[0]), readDumps(folders[1]));
  const changed = files.filter(({ change }) => change.kind !== "same");
  if (flags.summary) {
    const rows = Array.from(byKernel(files), ([kernel, variants]) => [
      kernel,
      summarizeKernel(variants, folders, style),
    ]);
    terminal.print(...table(rows, "ll"));
    return changed.length === 0 ? EXIT.success : EXIT.failure;
  }
  if (changed.length === 0) {
    terminal.print(`${style.green("No differences")} in ${counted(files.length, "dump")}.`);
    return EXIT.success;
  }
  const first = changed[0].stage;
  terminal.print(style.bold(`The first stage that differs is ${first}.`), "");
  for (const file of changed.filter(({ stage }) => flags.all || stage === first)) {
    for (const line of patchOf(file, folders, style)) terminal.print(line);
    terminal.print("");
  }
  const touched = new Set(changed.map(({ name }) => dirname(name)));
  const summary = files
    .filter(({ name }) => touched.has(dirname(name)))
    .map(({ name, change }) => [name, summarize(change, folders, style)]);
  terminal.print(...table(summary, "ll"));
  return EXIT.failure;
}

function readDumps(folder: string): DumpFolder {
  const names = attempt("read", folder, () =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(
      (name) => stageOfDump(name) && statSync(join(folder, name)).isFile(),
    ),
  );
  if (names.length === 0) {
    throw new CompileError(`${folder} holds no dumps`, undefined, `write them with tilec compile --dump-dir ${folder}`);
  }
  return new Map(names.map((name) => [name.replaceAll(sep, "/"), readFile(join(folder, name))]));
}

function patchOf({ name, change }: FileComparison, folders: Folders, style: ChalkInstance): string[] {
  if (change.kind !== "text") return [`${name}: ${summarize(change, folders, style)}`];
  const heading = [style.bold(`--- ${join(folders[0], name)}`), style.bold(`+++ ${join(folders[1], name)}`)];
  return [...heading, ...change.hunks.flatMap((hunk) => hunkLines(hunk, style))];
}

function hunkLines({ oldStart, oldLines, newStart, newLines, lines }: Hunk, style: ChalkInstance): string[] {
  const colours: Partial<Record<string, ChalkInstance>> = { "-": style.red, "+": style.green };
  const range = style.cyan(`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`);
  return [range, ...lines.map((line) => colours[line[0]]?.(line) ?? line)];
}

/** Each variant's files come earliest stage first. */
function summarizeKernel(variants: readonly FileComparison[][], folders: Folders, style: ChalkInstance): string {
  const counts = new Map<string, number>();
  for (const files of variants) {
    const first = files.find(({ change }) => change.kind !== "same");
    const isWhole =
      !first ||
      (/added|removed/.test(first.change.kind) && files.every(({ change }) => change.kind === first.change.kind));
    const fate = isWhole ? summarize(files[0].change, folders, style) : style.yellow(`changed from ${first.stage} on`);
    counts.set(fate, (counts.get(fate) ?? 0) + 1);
  }
  return Array.from(counts, ([fate, count]) => `${counted(count, "variant")} ${fate}`).join(", ");
}

function summarize(change: Change, folders: Folders, style: ChalkInstance): string {
  switch (change.kind) {
    case "same":
      return style.dim("same");
    case "removed":
      return style.red(`only in ${folders[0]}`);
    case "added":
      return style.green(`only in ${folders[1]}`);
    case "binary":
      return style.yellow(`differs: ${change.oldBytes} bytes, then ${change.newBytes}`);
    case "text": {
      const lines = change.hunks.flatMap((hunk) => hunk.lines);
      const count = (sign: string): string => sign + lines.filter((line) => line.startsWith(sign)).length;
      return `${style.green(count("+"))} ${style.red(count("-"))}`;
    }
  }
}
