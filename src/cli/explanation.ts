// The report of `tilec explain`, as text.
import type { ChalkInstance } from "chalk";
import { formatIndex, programNumber } from "../backends/interp/index.js";
import { elementCount } from "../ir/types.js";
import type {
  AccessExplanation,
  Budget,
  CpuExplanation,
  Explanation,
  GpuExplanation,
  GpuTile,
  ProgramLanes,
  Tile,
  Trace,
  Work,
} from "../tools/explain/report.js";
import { ASSUMED_TRIPS } from "../tools/explain/report.js";
import { counted, formatSize, roughly, withCommas } from "../tools/words.js";
import { table } from "./terminal.js";

type Style = ChalkInstance;

const PATTERN_COLOURS = { scalar: "green", contiguous: "green", strided: "yellow", gather: "red" } as const;
const MASKS = { none: "no mask", bounds: "masked by bounds", general: "masked lane by lane" } as const;
const LANES_IN_FULL = 16;
const LEADING_LANES = 4;
const METER_WIDTH = 20;

export function renderExplanation(explanation: Explanation, style: Style): string[] {
  const { kernel, signature, constexprs, accesses, trace, work, gpu, cpu, warnings, notes } = explanation;
  const parameters = [
    ...Object.entries(signature).map(([name, type]) => `${name}: ${type}`),
    ...Object.entries(constexprs).map(([name, value]) => `${name}=${value}`),
  ];
  const section = (title: string, lines: readonly string[] = []): string[] =>
    lines.length > 0 ? ["", style.bold.underline(title), ...lines] : [];
  const remarks = [
    ...warnings.map((warning) => `${style.bold.yellow("warning:")} ${warning}`),
    ...notes.map((note) => `${style.bold.cyan("note:")} ${note}`),
  ];
  return [
    `${style.bold(kernel)}(${parameters.join(", ")})`,
    ...(trace ? [style.dim(`grid ${trace.grid.join("x")}, ${counted(trace.programs, "program")}`)] : []),
    ...section("Loads and stores", accessLines(accesses, trace, style)),
    ...section("Footprint of one program", trace && footprintLines(trace, style)),
    ...section("Work", workLines(work, trace, style)),
    ...section("GPU", gpu && gpuLines(gpu, style)),
    ...section("CPU", cpu && cpuLines(cpu, style)),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
  ];
}

const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
const dimmed = (cells: readonly string[], style: Style): string[] => cells.map((cell) => style.dim(cell));
const shapeText = (shape: readonly number[]): string => (shape.length > 0 ? `[${shape.join("x")}]` : "");

function accessLines(accesses: readonly AccessExplanation[], trace: Trace | undefined, style: Style): string[] {
  const tables = new Map<string, string>();
  return accesses.flatMap((access, index) => {
    const { kind, array, shape, at, pattern, reason, mask, programs } = access;
    const lines = [
      ...(index > 0 ? [""] : []),
      ...(at ? [style.dim(`  ${at.file}:${at.line}  ${at.text}`)] : []),
      `  ${style.bold(`${kind} ${array}`)}${shapeText(shape)}: ${style[PATTERN_COLOURS[pattern]](pattern)} (${reason}), ${MASKS[mask]}`,
    ];
    if (!trace || programs.length === 0) return lines;
    const key = JSON.stringify(programs);
    const earlier = tables.get(key);
    tables.set(key, earlier ?? `${kind} ${array}`);
    if (earlier) return [...lines, style.dim(`    offsets and mask as for ${earlier}`)];
    return [...lines, ...indent(laneTable(access, trace, style))];
  });
}

function laneTable({ shape, programs }: AccessExplanation, { grid }: Trace, style: Style): string[] {
  const lanes = elementCount(shape);
  const cells = programs.map((row) => offsetCells(row, lanes));
  const width = Math.max(...cells.flat().map((cell) => cell.length));
  const numbers = programs.map(({ program: [x, y = 0, z = 0] }) => programNumber([x, y, z], grid));
  const rows = programs.flatMap(({ program, mask, activeLanes }, index) => {
    const isOff = (lane: number): boolean => lanes <= LANES_IN_FULL && !mask[lane];
    const offsets = cells[index].map((cell, lane) =>
      isOff(lane) ? style.dim(cell.padStart(width)) : cell.padStart(width),
    );
    const flags = lanes <= LANES_IN_FULL ? `${mask.map((on) => (on ? "T" : "F")).join(" ")}  ` : "";
    const tally = activeLanes === lanes ? "all on" : style.yellow(`${activeLanes} on, ${lanes - activeLanes} off`);
    const row = [formatIndex(program), offsets.join(", "), flags + tally];
    return index > 0 && numbers[index] > numbers[index - 1] + 1 ? [["..."], row] : [row];
  });
  return table([dimmed(["program", "offsets", "mask"], style), ...rows], "rll");
}

function offsetCells({ offsets, lastOffset }: ProgramLanes, lanes: number): string[] {
  return (lanes <= LANES_IN_FULL ? offsets : [...offsets.slice(0, LEADING_LANES), "...", lastOffset]).map(String);
}

function footprintLines({ footprints, cacheLineBytes }: Trace, style: Style): string[] {
  const range = (values: readonly number[], format: (value: number) => string): string =>
    [...new Set([Math.min(...values), Math.max(...values)].map(format))].join(" to ");
  const rows = footprints.map(({ array, programs }) => [
    array,
    range(
      programs.map(({ spanBytes }) => spanBytes),
      formatSize,
    ),
    range(
      programs.map(({ cacheLines }) => cacheLines),
      withCommas,
    ),
  ]);
  const heading = dimmed(["array", "span", `cache lines of ${cacheLineBytes} B`], style);
  return rows.length > 0 ? table([heading, ...rows], "lrr") : [];
}

function workLines(work: Work, trace: Trace | undefined, style: Style): string[] {
  const basis = {
    launch: "the whole launch",
    sample: `the whole launch, estimated from ${counted(trace?.tracedPrograms ?? 0, "program")}`,
    program: `one program, with every lane on and ${ASSUMED_TRIPS} trips for a loop of unknown length`,
  };
  const limits = work.rooflines.map(({ machine, ridge, limit }) => [
    `on a ${machine.toUpperCase()}`,
    `${style.bold(`${limit}-bound`)} ${style.dim(`(a typical one turns at ${ridge} flops/byte)`)}`,
  ]);
  const parts = `${formatSize(work.bytesRead)} read, ${formatSize(work.bytesWritten)} written`;
  return table(
    [
      ["counted for", basis[work.basis]],
      ["flops", withCommas(work.flops)],
      ["bytes", `${withCommas(work.bytesRead + work.bytesWritten)} ${style.dim(`(${parts})`)}`],
      ["arithmetic intensity", `${roughly(work.intensity)} flops/byte`],
      ...limits,
    ],
    "ll",
  );
}

function meter({ used, limit }: Budget, format: (value: number) => string, style: Style): string {
  const filled = Math.min(METER_WIDTH, Math.ceil((METER_WIDTH * used) / limit));
  const bar =
    (used > limit ? style.red : style.green)("█".repeat(filled)) + style.dim("░".repeat(METER_WIDTH - filled));
  return `${bar} ${format(used)} of ${format(limit)}`;
}

function tileCells({ label, shape, at }: Tile, style: Style): string[] {
  return [style.dim(at ? `line ${at.line}` : ""), label + shapeText(shape)];
}

function gpuLines({ threads, registers, workgroupBytes, barriers, tiles }: GpuExplanation, style: Style): string[] {
  const resources = [
    ["threads per program", String(threads)],
    ["registers per thread", `${meter(registers, withCommas, style)}, estimated`],
    ["workgroup memory", meter(workgroupBytes, formatSize, style)],
    ["barriers", String(barriers)],
  ];
  const rows = tiles.map((tile) => [...tileCells(tile, style), String(tile.elementsPerThread), ownersOf(tile)]);
  const heading = dimmed(["", "tile", "per thread", "which thread holds which element"], style);
  return [...table(resources, "ll"), ...(rows.length > 0 ? ["", ...table([heading, ...rows], "llrl")] : [])];
}

const RUNS_SHOWN = 3;

/** The first runs of elements that one thread holds, along the first row and down the first column. */
function ownersOf({ shape, owners }: GpuTile): string {
  const along = (threads: readonly number[]): string => {
    const starts = [...threads.keys()].filter((i) => i === 0 || threads[i] !== threads[i - 1]);
    const runs = starts.slice(0, RUNS_SHOWN).map((start, run) => {
      const last = (starts[run + 1] ?? threads.length) - 1;
      return `${last > start ? `${start}-${last}` : start}: t${threads[start]}`;
    });
    return [...runs, ...(starts.length > RUNS_SHOWN ? ["..."] : [])].join(", ");
  };
  if (shape.length < 2) return along(owners[0]);
  return `columns ${along(owners[0])}; rows ${along(owners.map(([thread]) => thread))}`;
}

function cpuLines({ scratchBytes, tiles }: CpuExplanation, style: Style): string[] {
  const rows = tiles.map((tile) => [...tileCells(tile, style), tile.layout]);
  const scratch = `  scratch memory per thread: ${counted(scratchBytes, "byte")}`;
  return [scratch, ...(rows.length > 0 ? ["", ...table([dimmed(["", "tile", "layout"], style), ...rows], "lll")] : [])];
}
