// One row for each program, one cell for each lane, and the masked lanes grey.

import { elementCount } from "../../../src/ir/types.js";
import type { AccessExplanation, ProgramLanes } from "../../../src/tools/explain/report.js";
import { counted, withCommas } from "../../../src/tools/words.js";
import { html, show, svg } from "../dom.js";

const ROW_HEIGHT = 22;
/** The room that text needs, in pixels. */
const LABEL = { character: 6.1, margin: 5 };
/** Lanes that share a cell are marked off by ticks, if they are this far apart. */
const TICK = { spacing: 3, height: 3 };

/** The lanes from `start` up to `end`. */
interface Cell {
  readonly start: number;
  end: number;
  readonly on: boolean;
}

export function drawLanes({ programs, shape }: AccessExplanation, grid: readonly number[]): HTMLElement {
  const lanes = elementCount(shape);
  const axes = Math.max(...programs.map(({ program }) => program.findLastIndex((id) => id > 0)), 0) + 1;
  const numbers = programs.map(({ program }) =>
    program.reduceRight((sum, id, axis) => sum * (grid[axis] ?? 1) + id, 0),
  );
  const gap = (from: number, to: number): HTMLElement | false =>
    to > from && html("small", { class: "gap" }, `⋮ ${counted(to - from, "program")} not shown`);
  const rows = programs.flatMap((row, index) => [
    gap((numbers[index - 1] ?? -1) + 1, numbers[index]),
    html("span", {}, row.program.slice(0, axes).join(", ")),
    fitted((width) => drawRow(row, width)),
    html("span", { class: row.activeLanes < lanes && "partial" }, `${withCommas(row.activeLanes)} on`),
  ]);
  const shown = programs[0].mask.length;
  const heading =
    shown < lanes ? `the first ${withCommas(shown)} of ${withCommas(lanes)} lanes` : `${withCommas(lanes)} lanes`;
  const headings = ["program", `offsets of ${heading}`, ""].map((text) => html("small", {}, text));
  return html(
    "div",
    { class: "lanes" },
    ...headings,
    ...rows,
    gap(numbers[numbers.length - 1] + 1, elementCount(grid)),
  );
}

/** Draws once the layout has given it a width, and again whenever that changes. */
function fitted(draw: (width: number) => SVGElement): HTMLElement {
  const holder = html("div", { style: `height: ${ROW_HEIGHT}px` });
  new ResizeObserver(() => show(holder, draw(holder.clientWidth))).observe(holder);
  return holder;
}

/** Each lane shows its offset if all fit. Otherwise neighbours with one mask share a cell, which shows their range. */
function drawRow({ mask, offsets }: ProgramLanes, width: number): SVGElement {
  const laneWidth = width / mask.length;
  const fits = (text: string, lanes: number): boolean =>
    text.length * LABEL.character + LABEL.margin <= lanes * laneWidth;
  const isNumbered = offsets.every((offset) => fits(String(offset), 1));
  const cells = cellsOf(mask, isNumbered).map(({ start, end, on }) => {
    const range = end - start === 1 ? `${offsets[start]}` : `${offsets[start]} … ${offsets[end - 1]}`;
    const label = [range, `${offsets[start]}…`].find((text) => fits(text, end - start));
    const inner =
      laneWidth < TICK.spacing ? [] : Array.from({ length: end - start - 1 }, (_, lane) => start + lane + 1);
    return svg(
      "g",
      { class: on ? "on" : "off" },
      svg("title", {}, `${on ? "offset" : "masked: offset"} ${range}`),
      svg("rect", { x: start * laneWidth, width: (end - start) * laneWidth, height: ROW_HEIGHT, rx: 3 }),
      svg("path", { d: inner.map((lane) => `M${lane * laneWidth} ${ROW_HEIGHT}v-${TICK.height + 1}`).join("") }),
      label && svg("text", { x: ((start + end) / 2) * laneWidth, y: ROW_HEIGHT / 2 }, label),
    );
  });
  return svg("svg", { width: "100%", height: ROW_HEIGHT }, ...cells);
}

function cellsOf(mask: readonly boolean[], oneEach: boolean): Cell[] {
  const cells: Cell[] = [];
  mask.forEach((on, lane) => {
    const last = cells.at(-1);
    if (!oneEach && last?.on === on) last.end = lane + 1;
    else cells.push({ start: lane, end: lane + 1, on });
  });
  return cells;
}
