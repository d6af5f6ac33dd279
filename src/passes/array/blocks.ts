/** The block of each variable of a kernel, from the target and from how the kernel walks through memory. */
import type { TargetKind } from "../../abi/target.js";
import { elementCount } from "../../ir/index.js";
import { type Index, type Variable, volumeOf } from "./indices.js";
import { LEAST_DOT, type Nest } from "./nest.js";
import type { Blocks } from "./tiling.js";

/** Sizes are in elements. */
export interface Machine {
  /** Programs that keep all of it busy. */
  readonly programs: number;
  /** The tile of a kernel that only streams, and the least tile of one that reduces. */
  readonly tile: number;
  /** The longest row that a program holds whole, and the pieces in which it takes a longer one. */
  readonly row: readonly [whole: number, piece: number];
  /** The tile of a reduction across rows, and the fewest and the most columns in it. */
  readonly columns: readonly [tile: number, fewest: number, most: number];
  /** The smallest and the largest side of a product's tile, and its depth. */
  readonly product: readonly [smallest: number, largest: number, depth: number];
  /** The tile of a `forall` whose trips loop for different lengths of time, which all wait for the slowest. */
  readonly divergent: number;
  /** A loop keeps a total for each lane, because reducing a tile takes a meeting of all threads. */
  readonly reducesLast: boolean;
}

export const MACHINES: Readonly<Record<TargetKind, Machine>> = {
  wasm: {
    programs: 4,
    tile: 4096,
    row: [16384, 4096],
    columns: [16384, 64, 1024],
    product: [64, 128, 128],
    divergent: 32,
    reducesLast: false,
  },
  webgpu: {
    programs: 128,
    tile: 1024,
    row: [8192, 4096],
    columns: [4096, 16, 64],
    product: [32, 128, 16],
    divergent: 32,
    reducesLast: true,
  },
};

/** More axes than this make for much index arithmetic and no longer runs. */
const MOST_AXES = 3;

export const powerOfTwoFrom = (size: number): number => 2 ** Math.ceil(Math.log2(size));

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** `accesses` are the places that the kernel loads and stores. */
export function chooseBlocks(nest: Nest, accesses: readonly Index[], machine: Machine): Blocks {
  if (nest.product) return productBlocks(nest, nest.product, machine);
  const pace = pacesOf(accesses);
  const fastestFirst = (variables: readonly Variable[]): Variable[] =>
    variables.toReversed().sort((a, b) => pace(a) - pace(b));
  const grid = fastestFirst(nest.grid);
  const inner = nest.inner.map(({ variables }) => fastestFirst(variables)).filter(({ length }) => length > 0);
  const blocks = inner.length === 0 ? streamingBlocks(grid, pace, machine.tile) : new Map<Variable, number>();
  const alongRows = inner.some(([first]) => grid.length === 0 || pace(first) <= pace(grid[0]));
  if (inner.length > 0 && alongRows) {
    const [whole, piece] = machine.row;
    const tiles = inner.map((row) => share(blocks, row, paddedVolume(row) <= whole ? whole : piece, nest.scanned));
    share(blocks, grid, machine.tile / Math.max(...tiles));
  } else if (inner.length > 0) {
    const [tile, fewest, most] = machine.columns;
    const scanned = paddedVolume([...nest.scanned]);
    const wanted = clamp(powerOfTwoFrom(volumeOf(grid) / machine.programs), fewest, most);
    const width = share(blocks, grid.slice(0, 1), Math.min(wanted, machine.row[0] / scanned));
    const tiles = inner.map((column) => share(blocks, column, tile / width, nest.scanned));
    share(blocks, grid.slice(1), machine.tile / (width * Math.max(...tiles)));
  }
  const slowestFirst = fastestFirst([...nest.grid, ...inner.flat()]).reverse();
  return new Map(slowestFirst.map((variable) => [variable, blocks.get(variable) ?? 1]));
}

/** Where arrays are contiguous along different variables, as in a transposition, those two share the tile evenly. */
export function streamingBlocks(
  fastestFirst: readonly Variable[],
  pace: (variable: Variable) => number,
  tile: number,
): Map<Variable, number> {
  const blocks = new Map<Variable, number>();
  const [first, second] = fastestFirst;
  if (!second || pace(first) < pace(second)) share(blocks, fastestFirst, tile);
  else {
    const side = Math.max(Math.sqrt(tile), tile / powerOfTwoFrom(second.extent));
    share(blocks, fastestFirst.slice(1), tile / share(blocks, [first], side));
  }
  return blocks;
}

const paddedVolume = (variables: readonly Variable[]): number =>
  elementCount(variables.map(({ extent }) => powerOfTwoFrom(extent)));

/** Gives the variables blocks in turn, as long as there is room in the tile, and returns the tile's size. */
function share(
  blocks: Map<Variable, number>,
  variables: readonly Variable[],
  room: number,
  whole?: ReadonlySet<Variable>,
): number {
  let size = 1;
  for (const [order, variable] of variables.entries()) {
    const fits = order < MOST_AXES ? Math.max(1, powerOfTwoFrom(room / size)) : 1;
    const block = Math.min(powerOfTwoFrom(variable.extent), whole?.has(variable) ? Infinity : fits);
    blocks.set(variable, block);
    size *= block;
  }
  return size;
}

/** The smallest step in memory that each variable takes, in the arrays that are large enough to matter. */
function pacesOf(accesses: readonly Index[]): (variable: Variable) => number {
  const paces = new Map<Variable, number>();
  const visit = ({ terms }: Index, scale: number): void => {
    for (const { atom, step } of terms) {
      const pace = Math.abs(step) * scale;
      if (atom.kind === "variable") paces.set(atom, Math.min(pace, paces.get(atom) ?? Infinity));
      else if (atom.kind !== "lookup")
        visit(atom.of, atom.kind === "quotient" ? Math.max(1, pace / atom.divisor) : pace);
    }
  };
  const largest = Math.max(...accesses.map(({ variables }) => volumeOf(variables)));
  for (const index of accesses) if (2 * volumeOf(index.variables) > largest) visit(index, 1);
  return (variable) => paces.get(variable) ?? Number.MAX_SAFE_INTEGER;
}

/** Tiles shrink, the longer side first, while there are too few of them. */
function productBlocks({ grid, inner }: Nest, sides: readonly Variable[], { product, programs }: Machine): Blocks {
  const [smallest, largest, depth] = product;
  const others = grid.filter((variable) => !sides.includes(variable));
  const blocks = sides.map(({ extent }) => clamp(powerOfTwoFrom(extent), LEAST_DOT, largest));
  const count = (): number =>
    volumeOf(others) * elementCount(sides.map(({ extent }, side) => Math.ceil(extent / blocks[side])));
  while (count() < programs && Math.max(...blocks) > smallest) blocks[blocks[0] >= blocks[1] ? 0 : 1] /= 2;
  const depths = inner.flatMap(({ variables }) =>
    variables.map(
      (variable, order) =>
        [
          variable,
          order < variables.length - 1 ? 1 : clamp(powerOfTwoFrom(variable.extent), LEAST_DOT, depth),
        ] as const,
    ),
  );
  return new Map([
    ...others.map((variable) => [variable, 1] as const),
    [sides[0], blocks[0]],
    ...depths,
    [sides[1], blocks[1]],
  ]);
}
