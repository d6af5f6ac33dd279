import { MAX_PROGRAMS } from "../../abi/limits.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments, Grid, Meta } from "../api.js";
import { launchError } from "../errors.js";
import { isCount } from "../numbers.js";

export type GridSize = readonly [x: number, y: number, z: number];

export function programCount(grid: GridSize): number {
  return grid[0] * grid[1] * grid[2];
}

export function resolveGrid(kernel: string, grid: Grid, meta: Arguments): GridSize {
  const axes = typeof grid === "function" ? grid(meta as Meta) : grid;
  if (!Array.isArray(axes) || axes.length < 1 || axes.length > 3) {
    const found = Array.isArray(axes) ? `has ${axes.length} axes` : `is ${describeValue(axes)}`;
    throw launchError(kernel, `the grid ${found}; give an array of one to three sizes`);
  }
  const size: GridSize = [axes[0], axes.length > 1 ? axes[1] : 1, axes.length > 2 ? axes[2] : 1];
  if (!size.every(isCount)) {
    throw launchError(kernel, `the grid is [${axes.map(describeValue).join(", ")}]; its sizes must be whole numbers`);
  }
  if (programCount(size) > MAX_PROGRAMS) {
    throw launchError(kernel, `the grid [${axes.join(", ")}] has more programs than the limit of ${MAX_PROGRAMS}`);
  }
  return size;
}
