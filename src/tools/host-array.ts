import { BYTES_PER_ELEMENT } from "../abi/types.js";
import { formatElement } from "../backends/interp/format.js";
import type { Lane } from "../ir/lanes.js";
import { elementCount } from "../ir/types.js";
import { decodeElements } from "../runtime/device/elements.js";
import type { HostArray } from "../runtime/files/source.js";

export function elementsOf({ bytes, dtype }: HostArray): ArrayLike<Lane> {
  return decodeElements(bytes.byteOffset === 0 ? bytes : bytes.slice(), dtype);
}

/** `fp32[8x16]`. */
export function describeArray({ dtype, shape }: HostArray): string {
  return `${dtype}[${shape.join("x")}]`;
}

/** At most `limit` of the indices below `count`: the first and the last few, with `undefined` for the gap. */
export function elide(count: number, limit: number): (number | undefined)[] {
  if (count <= limit) return Array.from({ length: count }, (_, index) => index);
  const run = (start: number): number[] => Array.from({ length: limit >> 2 || 1 }, (_, index) => start + index);
  return [...run(0), undefined, ...run(count - (limit >> 2 || 1))];
}

const PREVIEW_LIMIT = 16;

/** The corners of an array, a line for each row. Leading axes are folded into the rows. */
export function previewArray({ dtype, shape, bytes }: HostArray): string[] {
  const columns = shape.at(-1) ?? 1;
  if (elementCount(shape) === 0) return ["[]"];
  const width = BYTES_PER_ELEMENT[dtype];
  const cell = (index: number): string => {
    const [element] = decodeElements(bytes.slice(index * width, (index + 1) * width), dtype);
    return formatElement(element, dtype);
  };
  const rows = elide(elementCount(shape) / columns, PREVIEW_LIMIT).map((row) =>
    row === undefined
      ? undefined
      : elide(columns, PREVIEW_LIMIT).map((column) => (column === undefined ? "..." : cell(row * columns + column))),
  );
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row?.[column].length ?? 0));
  return rows.map((row) =>
    row ? `[${row.map((text, column) => text.padStart(widthOf(column))).join(", ")}]` : " ...",
  );
}
