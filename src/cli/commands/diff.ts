import { readdirSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import type { ChalkInstance } from "chalk";
import { CompileError } from "../../ir/diagnostics.js";
import {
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
}

type Folders = readonly [before: string, after: string];

export function diff(folders: Folders, flags: DiffFlags, terminal: Terminal): number {
  const { style } = terminal;
  const files = compareDumps(readDumps(folders[0]), readDumps(folders[1]));
  const changed = files.filter(({ change }) => change.kind !== "same");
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
  const summary = files.map(({ name, change }) => [name, summarize(change, folders, style)]);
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
