// A tile with each element coloured by the GPU thread that holds it.
import type { GpuTile } from "../../../src/tools/explain/report.js";
import { svg } from "../dom.js";

/** Cells stretch to fill the picture, up to a height. */
const PICTURE = { width: 340, height: 192, maxRowHeight: 24 };
/** The room that a thread's number needs. */
const LABEL = { width: 18, height: 11 };
/** A 1-D tile wraps into rows of this length. */
const WRAP = 32;

type Rows = GpuTile["owners"];

/** Neighbouring elements of one thread, in cells. */
interface Patch {
  readonly thread: number;
  readonly column: number;
  readonly row: number;
  readonly columns: number;
  rows: number;
}

export function drawThreads({ owners, label }: GpuTile, threads: number): SVGElement {
  const rows = owners.length === 1 ? wrap(owners[0]) : owners;
  const cellWidth = PICTURE.width / rows[0].length;
  const cellHeight = Math.min(PICTURE.maxRowHeight, PICTURE.height / rows.length);
  const patches = patchesOf(rows).map((patch) => {
    const [x, y] = [patch.column * cellWidth, patch.row * cellHeight];
    const [width, height] = [patch.columns * cellWidth, patch.rows * cellHeight];
    const fits = width >= LABEL.width && height >= LABEL.height;
    return svg(
      "g",
      {},
      svg("title", {}, `thread ${patch.thread}`),
      svg("rect", {
        x,
        y,
        width,
        height,
        rx: height / 6,
        "stroke-width": Math.min(1.5, height / 6),
        fill: colourOf(patch.thread, threads),
      }),
      fits && svg("text", { x: x + width / 2, y: y + height / 2 }, String(patch.thread)),
    );
  });
  const viewBox = `0 0 ${PICTURE.width} ${rows.length * cellHeight}`;
  return svg("svg", { class: "threads", viewBox, role: "img", "aria-label": `Threads that hold ${label}` }, ...patches);
}

/** The hue sweeps across the workgroup, and neighbours alternate in lightness. */
function colourOf(thread: number, threads: number): string {
  return `oklch(${thread % 2 ? 0.75 : 0.81} 0.11 ${290 - (280 * thread) / threads})`;
}

function wrap(row: readonly number[]): Rows {
  return Array.from({ length: Math.ceil(row.length / WRAP) }, (_, y) => row.slice(y * WRAP, (y + 1) * WRAP));
}

function patchesOf(rows: Rows): Patch[] {
  const patches: Patch[] = [];
  const lastAt = new Map<number, Patch>();
  rows.forEach((owners, row) => {
    const starts = owners.flatMap((thread, column) => (thread === owners[column - 1] ? [] : [column]));
    starts.forEach((column, index) => {
      const patch = {
        thread: owners[column],
        column,
        row,
        columns: (starts[index + 1] ?? owners.length) - column,
        rows: 1,
      };
      const above = lastAt.get(column);
      if (above?.thread === patch.thread && above.columns === patch.columns && above.row + above.rows === row) {
        above.rows++;
      } else {
        patches.push(patch);
        lastAt.set(column, patch);
      }
    });
  });
  return patches;
}
