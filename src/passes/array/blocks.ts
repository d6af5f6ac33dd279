import { elementCount, isPowerOfTwo } from "../../ir/index.js";
import { type Index, type Variable, volumeOf } from "./indices.js";
import { LEAST_DOT, type Nest } from "./nest.js";
import { type Blocks, UNROLLED_TRIPS } from "./tiling.js";

/** The loops within a trip of a `forall`: as long for all, or not, or not and without a look at memory. */
export type InnerLoops = "uniform" | "divergent" | "iterating";

/** Sizes are in elements. */
export interface Machine {
  /** Programs that keep all of it busy. */
  readonly programs: number;
  /** The tile of a kernel that only streams. */
  readonly tile: number;
  /** Short rows share a tile of `least`. A program holds a row up to `whole`, and takes a longer one in pieces. */
  readonly rows: { readonly least: number; readonly whole: number; readonly piece: number };
  /** The tile of a reduction across rows, and the bounds on its columns. Rows that are `wide` are taken as several streams. */
  readonly columns: { readonly tile: number; readonly fewest: number; readonly most: number; readonly wide: number };
  /** The bounds on the sides of a product's tile, and the room for its two operands, which sets its depth. */
  readonly product: { readonly smallest: number; readonly largest: number; readonly operands: number };
  /** The tile of a `forall` with loops. Where they diverge, all its lanes wait for the slowest. */
  readonly trips: Readonly<Record<InnerLoops, number>>;
  /** A loop keeps a total for each lane, because reducing a tile takes a meeting of all threads. */
  readonly reducesLast: boolean;
}

/** Code that is compiled ahead of time does not know its threads. */
export const cpuMachine = (threads = 4): Machine => ({
  programs: threads,
  tile: 4096,
  rows: { least: 1024, whole: 16384, piece: 4096 },
  columns: { tile: 16384, fewest: 64, most: 4096, wide: 128 },
  product: { smallest: 64, largest: 128, operands: 32768 },
  trips: { uniform: 512, divergent: 32, iterating: 16 },
  reducesLast: false,
});

export const gpuMachine = (): Machine => ({
  programs: 128,
  tile: 1024,
  rows: { least: 1024, whole: 8192, piece: 4096 },
  columns: { tile: 4096, fewest: 16, most: 64, wide: Infinity },
  product: { smallest: 32, largest: 128, operands: 4096 },
  trips: { uniform: 128, divergent: 32, iterating: 32 },
  reducesLast: true,
});

/** The smallest step in memory that a variable takes. */
type Pace = (variable: Variable) => number;

/** More axes than this make for much index arithmetic and no longer runs. */
const MOST_AXES = 3;
/** Enough to keep memory busy. */
const STREAMS = 4;

const powerOfTwoFrom = (size: number): number => 2 ** Math.ceil(Math.log2(size));

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** `accesses` are the places that the kernel loads and stores. */
export function chooseBlocks(nest: Nest, accesses: readonly Index[], machine: Machine): Blocks {
  if (nest.product) return productBlocks(nest, nest.product, machine);
  const pace = pacesOf(accesses);
  const [grid, inner] = [fastestFirst(nest.grid, pace), innerOf(nest, pace)];
  if (inner.length === 0) return inOrder(grid, streamingBlocks(grid, pace, machine.tile));
  if (inner.every(([first]) => grid[0] && pace(grid[0]) < pace(first)))
    return columnBlocks(nest, grid[0], accesses, machine);
  const blocks = new Map<Variable, number>();
  const { least, whole, piece } = machine.rows;
  const tiles = inner.map((row) => share(blocks, row, paddedVolume(row) <= whole ? whole : piece, nest.scanned));
  share(blocks, grid, least / Math.max(...tiles));
  return inOrder(fastestFirst([...grid, ...inner.flat()], pace), blocks);
}

/** A kernel that reduces across the rows of memory, as the product of a single row and a matrix does. */
function columnBlocks(nest: Nest, column: Variable, accesses: readonly Index[], machine: Machine): Blocks {
  const { programs, columns, rows } = machine;
  const wanted = clamp(Math.ceil(volumeOf(nest.grid) / programs), columns.fewest, columns.most);
  // Two programs that share 768 columns take 384 each, where blocks alone would give them 512 and 256.
  if (wanted % columns.fewest === 0 && !isPowerOfTwo(wanted)) column.splitIfItFits(wanted);
  const room = Math.min(wanted, rows.whole / paddedVolume([...nest.scanned]));
  const isWide = Math.min(room, column.extent) >= columns.wide && nest.scanned.size === 0;
  // Each stream is a long run of rows, which the hardware fetches ahead.
  for (const { variables } of isWide ? nest.inner : []) {
    for (let count = STREAMS; count <= UNROLLED_TRIPS; count++)
      variables[0]?.splitIfItFits(variables[0].extent / count);
  }
  const pace = pacesOf(accesses);
  const [grid, inner] = [fastestFirst(nest.grid, pace), innerOf(nest, pace)];
  const blocks = new Map<Variable, number>();
  const width = share(blocks, grid.slice(0, 1), room);
  const isUnrolled = (variables: readonly Variable[]): boolean =>
    isWide && variables.some(({ extent }) => extent <= UNROLLED_TRIPS);
  const tiles = inner.map((each) => (isUnrolled(each) ? 1 : share(blocks, each, columns.tile / width, nest.scanned)));
  share(blocks, grid.slice(1), isWide ? 1 : rows.least / (width * Math.max(...tiles)));
  return inOrder(fastestFirst([...grid, ...inner.flat()], pace), blocks);
}

const fastestFirst = (variables: readonly Variable[], pace: Pace): Variable[] =>
  variables.toReversed().sort((a, b) => pace(a) - pace(b));

const innerOf = ({ inner }: Nest, pace: Pace): Variable[][] =>
  inner.map(({ variables }) => fastestFirst(variables, pace)).filter(({ length }) => length > 0);

const inOrder = (sorted: readonly Variable[], blocks: Blocks): Blocks =>
  new Map(sorted.toReversed().map((variable) => [variable, blocks.get(variable) ?? 1]));

/** Lanes that diverge are neighbours along one axis if that is long enough, which on the CPU makes them vectors. */
export function forallBlocks(
  variables: readonly Variable[],
  pace: Pace,
  loops: InnerLoops | undefined,
  machine: Machine,
): Blocks {
  const sorted = fastestFirst(variables, pace);
  if (!loops) return inOrder(sorted, streamingBlocks(sorted, pace, machine.tile));
  const blocks = new Map<Variable, number>();
  const { trips, programs } = machine;
  share(blocks, sorted, clamp(volumeOf(variables) / programs, trips.iterating, trips[loops]));
  return inOrder(sorted, blocks);
}

/** Where arrays are contiguous along different variables, as in a transposition, those two share the tile evenly. */
function streamingBlocks(sorted: readonly Variable[], pace: Pace, tile: number): Map<Variable, number> {
  const blocks = new Map<Variable, number>();
  const [first, second] = sorted;
  if (!second || pace(first) < pace(second) || pace(second) > 1) share(blocks, sorted, tile);
  else {
    const side = Math.max(Math.sqrt(tile), tile / powerOfTwoFrom(second.extent));
    share(blocks, sorted.slice(1), tile / share(blocks, [first], side));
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

/** Only the arrays that are large enough to matter count. */
function pacesOf(accesses: readonly Index[]): Pace {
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
  const { smallest, largest, operands } = product;
  const others = grid.filter((variable) => !sides.includes(variable));
  const blocks = sides.map(({ extent }) => clamp(powerOfTwoFrom(extent), LEAST_DOT, largest));
  const count = (): number =>
    volumeOf(others) * elementCount(sides.map(({ extent }, side) => Math.ceil(extent / blocks[side])));
  while (count() < programs && Math.max(...blocks) > smallest) blocks[blocks[0] >= blocks[1] ? 0 : 1] /= 2;
  const deepest = operands / (2 * Math.max(...blocks));
  const depths = inner.flatMap(({ variables }) =>
    variables.slice(-1).map((last) => [last, clamp(powerOfTwoFrom(last.extent), LEAST_DOT, deepest)] as const),
  );
  return new Map([
    ...others.map((variable) => [variable, 1] as const),
    [sides[0], blocks[0]],
    ...depths,
    [sides[1], blocks[1]],
  ]);
}
