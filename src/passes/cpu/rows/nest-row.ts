/** The ops of a nest at one position of its outer axes, or at several that follow one another, as a `cpu.row`. */

import type { IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  type Builder,
  cpu,
  elementOf,
  isConstant,
  named,
  type Op,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { isFold } from "../layout/accesses.js";
import { range } from "../loops.js";
import { LANES } from "../machine.js";
import { applyCombiner, type Fold, startTotal, storeTotals, type Total } from "../vector/totals.js";
import { axesOf, leafOf, type Nest, opsOf, rowLengthOf, unrollUpTo } from "./nests.js";
import { RowBuilder, type Span } from "./row-builder.js";
import { isInWindow } from "./windows.js";

/** The index along each axis of a nest. It is zero along the vector axis. */
export type Position = readonly Value[];

export interface RowPlace {
  readonly position: Position;
  readonly span: Span;
  /** How many rows are taken at once, from `position` on along the innermost outer axis. */
  readonly height?: number;
  /** The span is the whole row, so a trip may take several vectors. */
  readonly unrolls?: boolean;
  /** Windows that are known to be on. */
  readonly on?: readonly Op[];
}

export function buildRow(builder: Builder, analysis: IndexAnalysis, nest: Nest, place: RowPlace): void {
  new NestRow(builder, analysis, nest, place).build();
}

class NestRow {
  readonly #vectorAxis: number | undefined;
  /** The axis along which the rows follow one another. */
  readonly #rowAxis: number;
  readonly #positions: readonly Position[];
  readonly #row: RowBuilder;
  /** Each value of the nest in each of the rows. */
  readonly #copies = new Map<Value, readonly Value[]>();
  /** For each fold along the vector axis, its total in each of the rows. */
  readonly #totals = new Map<Fold, readonly Total[]>();

  constructor(
    private readonly builder: Builder,
    analysis: IndexAnalysis,
    private readonly nest: Nest,
    private readonly place: RowPlace,
  ) {
    const [{ outerAxes, vectorAxis }, { position, height = 1 }] = [axesOf(nest), place];
    this.#vectorAxis = vectorAxis;
    this.#rowAxis = outerAxes.at(-1) ?? -1;
    this.#positions = range(height).map((row) =>
      position.map((index, axis) => (axis === this.#rowAxis ? builder.add(index, row) : index)),
    );
    for (const fold of opsOf(nest).filter((op) => isFold(op) && op.attrs.axis === vectorAxis) as Fold[]) {
      this.#totals.set(fold, Array(height).fill(startTotal(builder, fold)));
    }
    const shape = vectorAxis === undefined ? [] : [rowLengthOf(nest)];
    this.#row = new RowBuilder(builder, shape, analysis, [...this.#totals.values()].flat(2));
    this.#setTotals(this.#row.totals);
  }

  /** Each op runs for all rows before the next op does, which lets the engine overlap their chains. */
  build(): void {
    for (const op of opsOf(this.nest)) {
      this.builder.location = this.#row.inner.location = op.location;
      const byRow = this.#translate(op);
      for (const [index, result] of op.results.entries()) {
        this.#copies.set(
          result,
          byRow.map((results) => named(result.name, results[index])),
        );
      }
    }
    if (this.#vectorAxis === undefined) return;
    const { span, unrolls } = this.place;
    this.#row.totals = [...this.#totals.values()].flat(2);
    this.#setTotals(this.#row.finish(span, { length: rowLengthOf(this.nest), unroll: 1 }));
    if (unrolls && this.#row.row) unrollUpTo(this.#row.row, rowLengthOf(this.nest));
    for (const [fold, totals] of this.#totals) {
      if (fold.def === cpu.Reduce) storeTotals(this.builder, fold, totals, this.#positions[0], this.#rowAxis);
    }
  }

  #setTotals(values: readonly Value[]): void {
    const rest = [...values];
    for (const [fold, totals] of this.#totals) {
      this.#totals.set(
        fold,
        totals.map(({ length }) => rest.splice(0, length)),
      );
    }
  }

  #operandsOf({ operands }: Op, row: number): Value[] {
    return operands.map((operand) => this.#copies.get(operand)?.[row] ?? operand);
  }

  /** The results of the op in each of the rows. */
  #translate(op: Op): (readonly Value[])[] {
    const rows = [...this.#positions.keys()];
    if (this.#totals.has(op as Fold)) return this.#foldAlong(op as Fold);
    if (isFold(op)) {
      const chains = op.attrs.axis === this.#rowAxis ? [rows] : rows.map((row) => [row]);
      return chains.flatMap((chain) => this.#foldAcross(op as Fold, chain));
    }
    if (rows.length > 1 && this.#isTransposed(op)) {
      const square = (row: number): readonly Value[] =>
        this.#row.inner.op(cpu.LoadRows, this.#operandsOf(op, row).slice(0, 1)).results;
      return rows.flatMap((row) => (row % LANES === 0 ? square(row).map((tile) => [tile]) : []));
    }
    const isShared = op.results.length === 1 && (shapeOf(op.result.type)[this.#rowAxis] ?? 1) === 1;
    return isShared ? Array(rows.length).fill(this.#copy(op, 0)) : rows.map((row) => this.#copy(op, row));
  }

  #copy(op: Op, row: number): readonly Value[] {
    const { builder } = this;
    const [position, operands] = [this.#positions[row], this.#operandsOf(op, row)];
    if (op.is(view.Make)) {
      const { array, offset, strides } = view.partsOf(op.result);
      const parts = {
        array,
        offset: position.reduce((sum, index, axis) => builder.add(sum, builder.mul(index, strides[axis])), offset),
        strides: strides.filter((_, axis) => axis === this.#vectorAxis),
        indices: operands.slice(2 + strides.length),
      };
      return [this.#row.view(elementOf(op.result.type), parts)];
    }
    const { leaf, axis = -1 } = leafOf(op) ?? {};
    if (!leaf) return this.#row.copy(op, operands);
    if (this.place.on?.includes(leaf)) return [builder.bool(true)];
    if (axis === this.#vectorAxis) return this.#row.copy(leaf, leaf.operands);
    const index = position[axis] ?? builder.int(0);
    if (leaf.is(view.Window)) return [isInWindow(builder, index, leaf)];
    return [builder.add(index, leaf.is(tt.MakeRange) ? leaf.attrs.start : 0)];
  }

  /** Whether the op loads all lanes of a view that is contiguous across the rows, and not flat along them. */
  #isTransposed(op: Op): boolean {
    if (!op.is(view.Load) || !this.nest.attrs.transposing) return false;
    const { strides, indices } = view.partsOf(op.named.view);
    const isWhole = !op.named.mask || this.#copies.get(op.named.mask)?.every((mask) => isConstant(mask, 1)) === true;
    const isAcross =
      isConstant(strides[this.#rowAxis], 1) && indices.every(({ type }) => shapeOf(type)[this.#rowAxis] === 1);
    return (
      isWhole && isAcross && [this.#rowAxis, this.#vectorAxis ?? -1].every((axis) => shapeOf(op.result.type)[axis] > 1)
    );
  }

  #foldAlong(fold: Fold): Value[][] {
    const { inner } = this.#row;
    const attrs = { sources: fold.operands.length / 2, scans: fold.def === cpu.Scan || undefined };
    const folded = (this.#totals.get(fold) as Total[]).map((total, row) => {
      const { sources } = cpu.foldOperands({ operands: this.#operandsOf(fold, row) });
      const operands = [...sources.map((source) => this.#row.tile(source)), ...total];
      const combiner = inner.region(
        fold.regions[0].args.map(({ type }) => type),
        (args) => inner.inline(fold.regions[0], args),
      );
      const { results } = inner.op(cpu.Accumulate, operands, attrs, undefined, [combiner]);
      return { total: results.slice(0, total.length), tiles: results.slice(total.length) };
    });
    this.#totals.set(
      fold,
      folded.map(({ total }) => total),
    );
    return folded.map(({ tiles }) => tiles);
  }

  /** Rows that follow one another along the axis of the fold. Its totals wait in scratch memory for the next. */
  #foldAcross(fold: Fold, rows: readonly number[]): Total[] {
    const [row, [combiner]] = [this.#row, fold.regions];
    const operandsIn = (index: number) => cpu.foldOperands({ operands: this.#operandsOf(fold, index) });
    const { totals } = operandsIn(rows[0]);
    const isFirst = this.builder.compare("eq", this.#positions[rows[0]][fold.attrs.axis], 0);
    let running: Total = totals.map((total) => row.inner.value(view.Load, [total]));
    const results = rows.map((index) => {
      const { sources } = operandsIn(index);
      const args = [...running, ...sources];
      const combined =
        row.shape.length > 0 ? applyCombiner(combiner, args, row.apply.bind(row)) : row.inner.inline(combiner, args);
      const unlessFirst = (value: Value, part: number): Value =>
        row.apply(arith.Select, [isFirst, sources[part], value], {}, elementOf(value.type));
      running = index === rows[0] ? combined.map(unlessFirst) : combined;
      return running;
    });
    for (const [part, total] of totals.entries()) row.inner.op(view.Store, [total, row.tile(running[part])]);
    return results;
  }
}
