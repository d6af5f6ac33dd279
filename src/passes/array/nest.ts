/**
 * The loops of one kernel, found by following its store back through the ops that it computes. Fusion asks a nest
 * whether it can take an op, and lowering finds the same nest again.
 *
 * Programs share out the variables of the `grid`. A reduction or a scan belongs to one point of the grid, and runs along
 * variables that each program has whole. A kernel with tiled matrix products has neither.
 */
import { array, elementCount, elementOf, type Op, type OpOf, shapeOf, type Value } from "../../ir/index.js";
import { Index, ravel, stride, threeAxes, Variable, volumeOf } from "./indices.js";

export type StoreOp = OpOf<typeof array.Store>;

/** How an op computes its element at one index. */
export interface Evaluation {
  readonly index: Index;
  /** Where it reads each operand. A piece of a concatenation may not be read at all. */
  readonly reads: readonly (Index | undefined)[];
  /** The position along the axis that it joins, scans, reduces or multiplies over. */
  readonly along?: Index;
}

/** The shortest side of a `tt.dot` in Triton. */
export const LEAST_DOT = 16;
/** The longest axis that is scanned in one tile. */
export const LONGEST_SCAN = 4096;

export const sizeOf = ({ type }: Value): number => elementCount(shapeOf(type));

/** Any other matrix product is a sum of products along its depth, as suits a single row or column, or tiny matrices. */
export function isTiledProduct(op: Op): boolean {
  if (!op.is(array.Matmul) || elementOf(op.result.type).kind !== "float") return false;
  const sizes = [...shapeOf(op.named.a.type).slice(-2), ...shapeOf(op.result.type).slice(-1)];
  return !sizes.includes(1) && sizes.some((size) => size >= LEAST_DOT / 2);
}

/** The length of the axis along which the op combines elements, if it does. */
export function depthOf(op: Op): number | undefined {
  if (op.is(array.Matmul)) return shapeOf(op.named.a.type).at(-1);
  return op.is(array.Reduce) || op.is(array.Scan) ? shapeOf(op.source.type)[op.attrs.axis] : undefined;
}

const without = (all: readonly Variable[], some: readonly Variable[]): Variable[] =>
  all.filter((variable) => !some.includes(variable));

export class Nest {
  /** The position in what the kernel stores. */
  readonly domain: Index;
  /** The positions that each program runs through, the rest of the domain first. */
  readonly inner: Index[] = [];
  readonly scanned = new Set<Variable>();
  /** The variables along the rows and the columns of its tiled products. */
  product: readonly [rows: Variable, columns: Variable] | undefined;
  /** How many evaluations it has taken. */
  length = 0;
  private readonly wanted = new Map<Value, Index[]>();
  private isSettled = false;

  constructor(readonly size: number) {
    this.domain = Index.of(new Variable(size));
  }

  get grid(): Variable[] {
    return without(this.domain.variables, this.inner[0]?.variables ?? []);
  }

  want(value: Value, index: Index): void {
    this.wanted.set(value, [...(this.wanted.get(value) ?? []), index]);
  }

  /** The distinct places at which the evaluations so far read a value. */
  indicesOf(value: Value): Index[] {
    return [...new Map(this.wanted.get(value)?.map((index) => [index.key, index])).values()];
  }

  /** How many times the kernel computes an element, in all, to have those at `index`. */
  timesComputed(index: Index): number {
    return volumeOf([...new Set([...this.grid, ...index.variables])]) * index.density;
  }

  /** Reads a store's operands, and gives the place that it writes to. */
  store({ named: { value, indices }, attrs }: StoreOp): Index {
    for (const operand of [value, ...indices]) this.want(operand, laneOf(operand, this.domain));
    return mapped(this.domain, value, attrs, indices);
  }

  /** Leaves to the grid only the variables of `index`, if that gives no program more than `longest` of the domain. */
  holdRows(index: Index, longest: number): boolean {
    const { grid } = this;
    const rest = without(grid, index.variables);
    if (without(index.variables, grid).length > 0 || this.product) return false;
    if (this.isSettled || volumeOf(rest) > longest) return rest.length === 0;
    this.inner.push(
      ravel(
        rest.map(Index.of),
        rest.map(({ extent }) => extent),
      ),
    );
    this.isSettled = true;
    return true;
  }

  /** Arranges the loops for computing an op at `index`, if they can be. */
  admit(op: Op, index: Index, longestRow: number): boolean {
    const shape = shapeOf(op.result.type);
    if (isTiledProduct(op)) return this.admitProduct(index.around(shape, shape.length - 2));
    if (!op.is(array.Scan)) return depthOf(op) === undefined || this.holdRows(index, longestRow);
    const [outer, { variable }, inner] = index.around(shape, op.attrs.axis);
    const others = outer.plus(inner, sizeOf(op.result));
    const isWhole = variable && variable.extent === depthOf(op) && !others.variables.includes(variable);
    if (!isWhole || !this.holdRows(others, longestRow)) return false;
    variable.grain = Infinity;
    this.scanned.add(variable);
    return true;
  }

  /** Takes in an op that was admitted, and reads its operands. */
  take(op: Op, index: Index): Evaluation {
    const evaluation = { index, ...this.readsOf(op, index) };
    for (const [operand, read] of evaluation.reads.entries()) if (read) this.want(op.operands[operand], read);
    this.length++;
    return evaluation;
  }

  private admitProduct([batch, row, column]: readonly Index[]): boolean {
    const [rows, columns] = [tileVariableOf(row), tileVariableOf(column)];
    if (!rows || !columns || this.isSettled) return false;
    const isApart = (variable: Variable, side: Index): boolean =>
      this.grid.includes(variable) && ![...batch.variables, ...side.variables].includes(variable);
    if (!isApart(rows, column) || !isApart(columns, row)) return false;
    if (
      without(
        [batch, row, column].flatMap(({ variables }) => variables),
        this.grid,
      ).length > 0
    )
      return false;
    this.product ??= [rows, columns];
    for (const variable of this.product) variable.grain = Infinity;
    return this.product[0] === rows && this.product[1] === columns;
  }

  private readsOf(op: Op, index: Index): Omit<Evaluation, "index"> {
    const shape = shapeOf(op.result.type);
    if (op.is(array.Load)) return { reads: [] };
    if (op.is(array.Scan)) return { reads: [index], along: index.around(shape, op.attrs.axis)[1] };
    if (op.is(array.View)) {
      const { indices } = op.named;
      return { reads: [mapped(index, op.result, op.attrs, indices), ...indices.map((each) => laneOf(each, index))] };
    }
    if (op.is(array.Concat)) return readPieces(op, index);
    if (op.is(array.Reduce)) {
      const sizes = threeAxes(shapeOf(op.source.type), op.attrs.axis);
      const [[outer, inner], along] = [index.divide(sizes[2]), this.innerOf(sizes[1])];
      return { reads: [ravel([outer, along, inner], sizes)], along };
    }
    if (op.is(array.Matmul)) {
      const [[batches, rows, columns], depth] = [threeAxes(shape, shape.length - 2), depthOf(op) as number];
      const [batch, row, column] = index.around(shape, shape.length - 2);
      const along = this.innerOf(depth, isTiledProduct(op) ? LEAST_DOT : 1);
      const a = ravel([batch, row, along], [batches, rows, depth]);
      return { reads: [a, ravel([batch, along, column], [batches, depth, columns])], along };
    }
    return { reads: op.operands.map((operand) => laneOf(operand, index)) };
  }

  /** Reductions of one length run along the same variables as the row that is stored, and so share their tiles. */
  private innerOf(extent: number, grain = 1): Index {
    const known = this.inner.find((position) => position.covers(extent));
    if (known) return known;
    if (this.inner.length === 0) this.inner.push(new Index());
    this.inner.push(Index.of(new Variable(extent, grain)));
    return this.inner[this.inner.length - 1];
  }
}

const laneOf = (operand: Value, index: Index): Index => (operand.type.kind === "tensor" ? index : new Index());

function mapped(index: Index, { type }: Value, map: array.IndexMap, indices: readonly Value[]): Index {
  const { offset, strides, lookups = [] } = map;
  return lookups.reduce(
    (sum, [extent, step], at) =>
      sum.plus(Index.of({ kind: "lookup", indices: indices[at], of: laneOf(indices[at], index), extent }), step),
    new Index(offset).plus(stride(index, shapeOf(type), strides)),
  );
}

function readPieces(
  { operands, result, attrs: { axis } }: OpOf<typeof array.Concat>,
  index: Index,
): Omit<Evaluation, "index"> {
  const [outer, along, inner] = index.around(shapeOf(result.type), axis);
  let start = 0;
  const reads = operands.map(({ type }) => {
    const sizes = threeAxes(shapeOf(type), axis);
    const position = along.within(start, sizes[1]);
    start += sizes[1];
    return position && ravel([outer, position, inner], sizes);
  });
  return { reads, along };
}

/** The variable that takes the smallest steps along one side of a product, unless it would make for thin tiles. */
function tileVariableOf({ terms }: Index): Variable | undefined {
  const [{ atom } = { atom: undefined }] = terms.toSorted((a, b) => Math.abs(a.step) - Math.abs(b.step));
  const suits = atom?.kind === "variable" && (terms.length === 1 || atom.extent >= LEAST_DOT);
  return suits && terms.every((term) => term.atom.kind === "variable") ? atom : undefined;
}
