/**
 * The micro-kernel of `cpu.matmul`. A block of results stays in registers while k runs: each trip loads a few vectors
 * of a row of `b`, and multiplies them with one element from each of a few rows of `a`.
 */

import {
  Builder,
  byteSize,
  cpu,
  elementOf,
  math,
  named,
  numberOf,
  type OpOf,
  shapeOf,
  type Type,
  type Value,
  vectorType,
  view,
} from "../../../ir/index.js";
import { count, range } from "../loops.js";
import { LANES } from "../machine.js";
import { addressIn, load, store } from "./memory.js";

/**
 * Eight sums keep two FMA units busy. Engines load all operands of a trip before they multiply, so with more sums
 * than that the sixteen registers run out.
 */
const SUM_REGISTERS = 8;
const MAX_ROWS = 4;

type Matmul = OpOf<typeof cpu.Matmul>;

/** The corner of a matrix, and the bytes from there to the next row and to the next column. */
interface Matrix {
  readonly address: Value;
  readonly down: number;
  readonly across: number;
}

interface Blocking {
  readonly type: Type;
  readonly rows: number;
  /** Vectors in a row of the block, and the columns that each covers. */
  readonly vectors: number;
  readonly lanes: number;
}

export function blockingOf({ operands: [, , c] }: Matmul): Blocking {
  const element = elementOf(c.type);
  const [height, width] = shapeOf(c.type).slice(-2);
  const lanes = width >= LANES ? LANES : 1;
  const sums = lanes > 1 && element.bits === 64 ? SUM_REGISTERS / 2 : SUM_REGISTERS;
  const rows = Math.min(height, MAX_ROWS);
  const type = lanes > 1 ? vectorType(lanes, element) : element;
  return { type, rows, vectors: Math.min(width / lanes, sums / rows), lanes };
}

export function buildMatmul(op: Matmul): void {
  const builder = Builder.before(op);
  const { rows, columns } = op.named;
  const batch = shapeOf(op.named.c.type).slice(0, -2);
  const blocking = blockingOf(op);
  const multiply = (entry: readonly Value[]): void => {
    if (entry.length < batch.length) {
      count(builder, batch[entry.length], 1, (index) => multiply([...entry, index]));
      return;
    }
    // Columns are outermost, so that a strip of `b` stays in the first cache while all of `a` passes by.
    builder.forLoop([0, columns, blocking.vectors * blocking.lanes], [], (column) => {
      builder.forLoop([0, rows, blocking.rows], [], (row) => {
        const corners = [[row], [builder.int(0), column], [row, column]];
        const parts = corners.map((corner, index) => matrixAt(builder, op.operands[index], [...entry, ...corner]));
        return void multiplyBlock(builder, op, blocking, parts);
      });
      return [];
    });
  };
  multiply([]);
}

function matrixAt(builder: Builder, place: Value, corner: readonly Value[]): Matrix {
  const bytes = byteSize(elementOf(place.type));
  const [down, across] = view
    .partsOf(place)
    .strides.slice(-2)
    .map((stride) => (numberOf(stride) ?? 0) * bytes);
  return { address: addressIn(builder, place, corner), down, across };
}

function multiplyBlock(builder: Builder, op: Matmul, blocking: Blocking, [a, b, c]: readonly Matrix[]): void {
  const { type, rows, vectors, lanes } = blocking;
  const bytes = byteSize(elementOf(type));
  const offsets = range(rows).flatMap((row) => range(vectors).map((vector) => row * c.down + vector * lanes * bytes));
  const initial = offsets.map((offset) =>
    op.attrs.accumulates ? load(builder, type, c.address, offset) : builder.constant(0, type),
  );
  const end = builder.add(a.address, builder.mul(op.named.depth, a.across));

  const multiplyAdd = (left: Value, right: Value, sum: Value): Value => {
    if (elementOf(type).kind === "float") return builder.value(math.Fma, [left, right, sum]);
    return builder.add(op.attrs.pairs ? builder.value(cpu.DotPairs, [left, right]) : builder.mul(left, right), sum);
  };
  const trip = ([aAddress, bAddress, ...sums]: readonly Value[]): Value[] => {
    const rights = range(vectors).map((vector) => named("b", load(builder, type, bAddress, vector * lanes * bytes)));
    const next = range(rows).flatMap((row) => {
      const inMemory = { bytes, offset: row * a.down || undefined };
      const left = named("a", builder.value(lanes > 1 ? cpu.LoadSplat : cpu.Load, [aAddress], inMemory, type));
      return rights.map((right, vector) => named("sum", multiplyAdd(left, right, sums[row * vectors + vector])));
    });
    const aNext = builder.add(aAddress, a.across);
    return [builder.compare("ne", aNext, end), aNext, builder.add(bAddress, b.down), ...next];
  };
  const [, , ...sums] = builder.whileLoop([a.address, b.address, ...initial], trip, (carried) => carried);
  for (const [index, offset] of offsets.entries()) store(builder, sums[index], c.address, offset);
}
