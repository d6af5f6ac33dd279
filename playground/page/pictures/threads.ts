// A tile with each element coloured by the GPU thread that holds it.
import type { GpuTile } from "../../../src/tools/explain/report.js";
import { svg } from "../dom.js";

const CELL = 16;
/** A 1-D tile wraps into rows of this length. */
const WRAP = 32;

export function drawThreads({ owners, label }: GpuTile, threads: number): SVGElement {
  const rows = owners.length === 1 ? wrap(owners[0]) : owners;
  const columns = rows[0].length;
  const cells = rows.flatMap((row, y) =>
    runsOf(row).map(({ thread, start, length }) =>
      svg(
        "g",
        {},
        svg("title", {}, `thread ${thread}`),
        svg("rect", {
          x: start * CELL,
          y: y * CELL,
          width: length * CELL,
          height: CELL,
          rx: 3,
          fill: colourOf(thread, threads),
        }),
        columns <= WRAP * length &&
          svg("text", { x: (start + length / 2) * CELL, y: (y + 0.5) * CELL }, String(thread)),
      ),
    ),
  );
  const viewBox = `0 0 ${Math.max(columns, WRAP) * CELL} ${rows.length * CELL}`;
  return svg("svg", { class: "threads", viewBox, role: "img", "aria-label": `Threads that hold ${label}` }, ...cells);
}

/** The hue sweeps across the workgroup, and neighbours alternate in lightness. */
function colourOf(thread: number, threads: number): string {
  return `oklch(${thread % 2 ? 0.74 : 0.82} 0.12 ${275 - (280 * thread) / threads})`;
}

function wrap(row: readonly number[]): (readonly number[])[] {
  return Array.from({ length: Math.ceil(row.length / WRAP) }, (_, y) => row.slice(y * WRAP, (y + 1) * WRAP));
}

/** Neighbouring elements of one thread are drawn as one piece, as they are loaded. */
function runsOf(row: readonly number[]): { thread: number; start: number; length: number }[] {
  const starts = row.flatMap((thread, x) => (thread === row[x - 1] ? [] : [x]));
  return starts.map((start, i) => ({ thread: row[start], start, length: (starts[i + 1] ?? row.length) - start }));
}
