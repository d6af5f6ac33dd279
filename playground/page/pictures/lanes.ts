// One row for each program, one cell for each lane, and the masked lanes grey.

import { elementCount } from "../../../src/ir/types.js";
import type { AccessExplanation, ProgramLanes } from "../../../src/tools/explain/report.js";
import { withCommas } from "../../../src/tools/words.js";
import { html, svg } from "../dom.js";

const WIDTH = 512;
const ROW_HEIGHT = 22;
/** Up to this many lanes each show their offset, and up to the next each have a cell. Beyond, they merge into bands. */
const MAX_NUMBERED = 16;
const MAX_CELLS = 64;

interface Band {
  readonly start: number;
  end: number;
  readonly on: boolean;
}

export function drawLanes({ programs, shape }: AccessExplanation): HTMLElement {
  const lanes = elementCount(shape);
  const axes = Math.max(...programs.map(({ program }) => program.findLastIndex((id) => id > 0)), 0) + 1;
  const rows = programs.flatMap((row) => [
    html("span", {}, row.program.slice(0, axes).join(", ")),
    drawRow(row),
    html("span", { class: row.activeLanes < lanes && "partial" }, `${withCommas(row.activeLanes)} on`),
  ]);
  const shown = programs[0].mask.length;
  const heading =
    shown < lanes ? `the first ${withCommas(shown)} of ${withCommas(lanes)} lanes` : `${withCommas(lanes)} lanes`;
  const headings = ["program", `offsets of ${heading}`, ""].map((text) => html("small", {}, text));
  return html("div", { class: "lanes" }, ...headings, ...rows);
}

function drawRow({ mask, offsets }: ProgramLanes): SVGElement {
  const laneWidth = WIDTH / mask.length;
  const percent = (lanes: number): string => `${(100 * lanes) / mask.length}%`;
  const cells = bandsOf(mask).map(({ start, end, on }) => {
    const range = end - start === 1 ? `${offsets[start]}` : `${offsets[start]} … ${offsets[end - 1]}`;
    const fits = mask.length <= MAX_NUMBERED || (end - start) * laneWidth > range.length * 12;
    return svg(
      "g",
      { class: on ? "on" : "off" },
      svg("title", {}, `${on ? "offset" : "masked: offset"} ${range}`),
      svg("rect", { x: percent(start), width: percent(end - start), height: ROW_HEIGHT, rx: 3 }),
      fits && svg("text", { x: percent((start + end) / 2), y: ROW_HEIGHT / 2 }, range),
    );
  });
  return svg("svg", { width: "100%", height: ROW_HEIGHT }, ...cells);
}

function bandsOf(mask: readonly boolean[]): Band[] {
  const bands: Band[] = [];
  mask.forEach((on, lane) => {
    const last = bands.at(-1);
    if (mask.length > MAX_CELLS && last?.on === on) last.end = lane + 1;
    else bands.push({ start: lane, end: lane + 1, on });
  });
  return bands;
}
