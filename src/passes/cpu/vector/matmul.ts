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
import { LANES } from "../machine.js";
import { addressOf, load, store } from "./memory.js";

/**
 * Eight sums keep two FMA units busy. Engines load all operands of a trip before they multiply, so with more sums
 * than that the sixteen registers run out.
 */
const SUM_REGISTERS = 8;
const MAX_ROWS = 4;

/** A matrix in a buffer, with strides in bytes. */
interface Matrix {
  readonly address: Value;
  readonly strides: readonly number[];
}

interface Blocking {
  readonly type: Type;
  readonly rows: number;
  /** Vectors in a row of the block, and the columns that each covers. */
  readonly vectors: number;
  readonly lanes: number;
  readonly depth: number;
}

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

export function blockingOf({ operands: [a, , c] }: OpOf<typeof cpu.Matmul>): Blocking {
  const element = elementOf(c.type);
  const [height, width] = shapeOf(c.type).slice(-2);
  const lanes = width >= LANES ? LANES : 1;
  const sums = lanes > 1 && element.bits === 64 ? SUM_REGISTERS / 2 : SUM_REGISTERS;
  const rows = Math.min(height, MAX_ROWS);
  const type = lanes > 1 ? vectorType(lanes, element) : element;
  return { type, rows, vectors: Math.min(width / lanes, sums / rows), lanes, depth: shapeOf(a.type).at(-1) as number };
}

export function buildMatmul(op: OpOf<typeof cpu.Matmul>): void {
  const builder = Builder.before(op);
  const shape = shapeOf(op.operands[2].type);
  const [height, width] = shape.slice(-2);
  const blocking = blockingOf(op);
  const { rows, lanes } = blocking;

  const count = (end: number, step: number, body: (index: Value) => void): void =>
    void builder.forLoop([0, end, step], [], (index) => void body(index));
  const moved = ({ address, strides }: Matrix, axis: number, index: Value): Matrix => ({
    address: builder.add(address, builder.mul(index, strides[axis])),
    strides,
  });
  const multiply = ([a, b, c]: readonly Matrix[]): void => {
    if (c.strides.length > 2) {
      const entry = (matrix: Matrix, index: Value): Matrix => ({
        ...moved(matrix, 0, index),
        strides: matrix.strides.slice(1),
      });
      count(shape[shape.length - c.strides.length], 1, (index) =>
        multiply([a, b, c].map((matrix) => entry(matrix, index))),
      );
      return;
    }
    // Columns are outermost, so that a strip of `b` stays in the first cache while all of `a` passes by.
    count(width, blocking.vectors * lanes, (column) =>
      count(height, rows, (row) => {
        const block = [moved(a, 0, row), moved(b, 1, column), moved(moved(c, 1, column), 0, row)];
        multiplyBlock(builder, op, blocking, block);
      }),
    );
  };
  multiply(op.operands.map((place) => matrixOf(builder, place)));
}

function matrixOf(builder: Builder, place: Value): Matrix {
  const { array, offset, strides } = view.partsOf(place);
  const bytes = byteSize(elementOf(place.type));
  return {
    address: addressOf(builder, array, offset, bytes),
    strides: strides.map((stride) => (numberOf(stride) ?? 0) * bytes),
  };
}

function multiplyBlock(
  builder: Builder,
  op: OpOf<typeof cpu.Matmul>,
  blocking: Blocking,
  [a, b, c]: readonly Matrix[],
): void {
  const { type, rows, vectors, lanes, depth } = blocking;
  const bytes = byteSize(elementOf(type));
  const offsets = range(rows).flatMap((row) =>
    range(vectors).map((vector) => row * c.strides[0] + vector * lanes * bytes),
  );
  const initial = offsets.map((offset) =>
    op.attrs.accumulates ? load(builder, type, c.address, offset) : builder.constant(0, type),
  );
  const end = builder.add(a.address, depth * a.strides[1]);

  const trip = ([aAddress, bAddress, ...sums]: readonly Value[]): Value[] => {
    const right = range(vectors).map((vector) => named("b", load(builder, type, bAddress, vector * lanes * bytes)));
    const next = range(rows).flatMap((row) => {
      const left = named(
        "a",
        builder.value(
          lanes > 1 ? cpu.LoadSplat : cpu.Load,
          [aAddress],
          { bytes, offset: row * a.strides[0] || undefined },
          type,
        ),
      );
      return right.map((factor, vector) => {
        const sum = sums[row * vectors + vector];
        if (elementOf(type).kind === "float") return named("sum", builder.value(math.Fma, [left, factor, sum]));
        return named(
          "sum",
          builder.add(op.attrs.pairs ? builder.value(cpu.DotPairs, [left, factor]) : builder.mul(left, factor), sum),
        );
      });
    });
    const aNext = builder.add(aAddress, a.strides[1]);
    return [builder.compare("ne", aNext, end), aNext, builder.add(bAddress, b.strides[0]), ...next];
  };
  const [, , ...sums] = builder.whileLoop([a.address, b.address, ...initial], trip, (carried) => carried);
  for (const [index, offset] of offsets.entries()) store(builder, sums[index], c.address, offset);
}
