/** Fills one `cpu.row`. A tile that is the same in all lanes is a scalar here, and is computed once, before the row. */

import { type IndexAnalysis, numberIn, type Term } from "../../../analysis/index.js";
import {
  type Attrs,
  Block,
  Builder,
  cpu,
  elementOf,
  i32,
  isConstant,
  isDead,
  isScalar,
  named,
  numberOf,
  type Op,
  type OpDef,
  type OpOf,
  operandIndex,
  type ScalarType,
  type Shape,
  scf,
  tileType,
  typesOf,
  Value,
  view,
  viewType,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
import { isLeaf } from "../layout/nest-builder.js";

export type Row = OpOf<typeof cpu.Row>;

/** From the first lane up to the second. */
export type Span = readonly [from: Value, to: Value];

/** Gives what stands for the results of an op, or nothing if the op is to be copied. */
export type Substitute = (op: Op, operands: readonly Value[]) => readonly Value[] | undefined;

export class RowBuilder {
  readonly inner: Builder;
  /** What the row hands on from one vector to the next. */
  totals: readonly Value[];
  /** Once it is finished, unless nothing was left to do in it. */
  row: Row | undefined;
  readonly #built = new Map<Term, Value>();
  readonly #splats = new Map<Value, Value>();

  /** With an empty `shape` there is no row, and everything is a scalar. */
  constructor(
    readonly outer: Builder,
    readonly shape: Shape,
    private readonly analysis: IndexAnalysis,
    private readonly initial: readonly Value[] = [],
  ) {
    const body = new Block(typesOf(initial));
    this.inner = shape.length > 0 ? new Builder(body) : outer;
    this.totals = body.args;
  }

  /** Starts with the ops of another row, which are simplified as far as the substitutes allow. */
  copyRow({ regions: [body] }: Row, substitute: Substitute): this {
    const copies = new Map(body.args.map((arg, index) => [arg, this.totals[index]]));
    const copyOf = (value: Value): Value => copies.get(value) ?? value;
    for (const op of body.ops.slice(0, -1)) {
      const operands = op.operands.map(copyOf);
      const results = substitute(op, operands) ?? this.copy(op, operands);
      for (const [index, result] of op.results.entries()) copies.set(result, named(result.name, results[index]));
    }
    this.totals = body.terminator.operands.map(copyOf);
    return this;
  }

  /** Builds the `cpu.row`, and gives its totals. */
  finish(span: Span, attrs: Row["attrs"]): readonly Value[] {
    const { block } = this.inner;
    this.inner.op(scf.Yield, this.totals);
    for (const op of block.ops.reverse()) if (isDead(op)) op.erase();
    if (block.first === block.last) {
      block.terminator.erase();
      return this.initial;
    }
    this.row = this.outer.op(cpu.Row, [...span, ...this.initial], attrs, undefined, [block]);
    return this.row.results;
  }

  tile(value: Value): Value {
    if (!isScalar(value.type)) return value;
    if (!this.#splats.has(value)) this.#splats.set(value, this.inner.broadcast(value, this.shape));
    return this.#splats.get(value) as Value;
  }

  /** An op that works lane by lane. */
  apply(def: OpDef, operands: readonly Value[], attrs: Attrs, element: ScalarType): Value {
    if (def.traits.includes("rearranges")) return operands[0];
    if (operands.every(({ type }) => isScalar(type))) return this.outer.value(def, operands, attrs, element);
    const tiles = operands.map((operand) => this.tile(operand));
    const result = this.inner.value(def, tiles, attrs, tileType(this.shape, element));
    if (isUniform(result)) return uniformLane(result, this.outer);
    // A quotient is flat if the whole row lies within one of its groups.
    return element === i32 && stepAlongRow(this.analysis, result) === 0 ? this.startOf(result) : result;
  }

  copy(op: Op, operands: readonly Value[]): readonly Value[] {
    this.inner.location = this.outer.location = op.location;
    if (view.isAccess(op)) return this.#access(op, operands);
    if (op.is(view.Make)) {
      const [array, offset, stride, ...indices] = operands;
      return [this.view(elementOf(op.result.type), { array, offset, strides: [stride], indices })];
    }
    if (op.has("elementwise") || op.has("rearranges") || (op.results.length === 1 && isUniform(op.result))) {
      return [this.apply(op.def, operands, op.attrs, elementOf(op.result.type))];
    }
    if (isLeaf(op)) return this.inner.clone(op).results;
    const copies = new Map(op.operands.map((operand, index) => [operand, this.tile(operands[index])]));
    return this.inner.clone(op, copies).results;
  }

  /** Whatever is straight in the indices goes into the offset and the stride. */
  view(element: ScalarType, parts: view.ViewParts): Value {
    let { offset, strides } = parts;
    const indices = parts.indices.flatMap((index) => {
      const form = this.analysis.affine(index);
      offset = this.outer.add(offset, this.#build(form.offset));
      if (form.strides.length > 0) strides = [this.outer.add(strides[0], this.#build(form.strides[0]))];
      return form.indices.map((term) => this.#build(term));
    });
    return this.inner.value(
      view.Make,
      [parts.array, offset, ...strides, ...indices],
      {},
      viewType(this.shape, element),
    );
  }

  /** Lane 0 of a value that has a step. */
  startOf(value: Value): Value {
    return this.#build(this.analysis.affine(value).offset);
  }

  #build(term: Term): Value {
    if (term instanceof Value) return term;
    if (!this.#built.has(term)) {
      const operands = term.operands.map((operand) => this.#build(operand));
      this.#built.set(term, this.apply(term.def, operands, term.attrs, elementOf(term.type)));
    }
    return this.#built.get(term) as Value;
  }

  #access(op: Op, operands: readonly Value[]): readonly Value[] {
    const place = operandIndex(op.def, "mask");
    const [mask, other] = operands.slice(place);
    const isOn = mask ? numberOf(mask) : 1;
    const elements = op.results.map(({ type }) => elementOf(type));
    if (isOn === 0) return elements.map((element) => other ?? this.outer.constant(0, element));

    const [accessed, ...rest] = isOn ? operands.slice(0, place) : operands;
    const { array, offset, strides, indices } = view.partsOf(accessed);
    const isFlat = indices.length === 0 && strides.every((stride) => isConstant(stride, 0));
    if (op.is(view.Load) && isFlat && rest.every(({ type }) => isScalar(type))) {
      const element = this.outer.value(view.Make, [array, offset], {}, viewType([], elements[0]));
      return [this.outer.value(view.Load, [element, ...rest], op.attrs)];
    }
    return this.inner.op(op.def, [accessed, ...rest.map((operand) => this.tile(operand))], op.attrs).results;
  }
}

/** The difference between neighbouring lanes, if it is one constant all along the row. */
export function stepAlongRow(analysis: IndexAnalysis, value: Value): number | undefined {
  if (isScalar(value.type)) return 0;
  const { strides, indices } = analysis.affine(value);
  return indices.length === 0 ? numberIn(strides[0]) : undefined;
}
