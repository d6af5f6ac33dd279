import {
  arith,
  constantOf,
  elementCount,
  elementOf,
  isScalar,
  Junction,
  type Op,
  type OpDef,
  shapeOf,
  sourceAxes,
  tt,
  type Value,
  view,
} from "../../ir/index.js";
import { sourcesFirst } from "../slice.js";
import type { IndexAnalysis } from "./analysis.js";
import { each, shiftFactor } from "./divisors.js";
import { LARGEST } from "./facts.js";
import { Formulas, numberIn, type Term } from "./terms.js";

/**
 * A tile of integers as `offset + i * strides[0] + j * strides[1] + ...`, plus a lane of each index tile. It is exact
 * in wrapping arithmetic. `rows[:, None] % m * n + arange(8)[None, :]` has strides [0, 1] and one index tile.
 */
export interface Affine {
  readonly offset: Term;
  readonly strides: readonly Term[];
  /** Whatever is not a stride. Each has the rank of the tile, repeats along its axes of size 1, and has its own shape. */
  readonly indices: readonly Term[];
  /** What the first index tile is. */
  readonly reason?: string;
  /** Conditions without which this does not hold. */
  readonly guards: readonly Term[];
}

/** The only axis along which the tile changes, if it does so by `stride` from lane to lane. */
export function rampAxis({ strides, indices }: Affine, stride: number): number | undefined {
  const [axis, ...others] = [...strides.keys()].filter((each) => numberIn(strides[each]) !== 0);
  const isRamp = axis !== undefined && indices.length + others.length === 0 && numberIn(strides[axis]) === stride;
  return isRamp ? axis : undefined;
}

export function isFlat({ strides, indices }: Affine): boolean {
  return indices.length === 0 && strides.every((stride) => numberIn(stride) === 0);
}

interface Context {
  readonly op: Op;
  readonly write: Formulas;
  readonly analysis: IndexAnalysis;
}

/** The form of a result from those of the operands, or nothing if the result is an index tile. */
export type AffineRule = (forms: readonly Affine[], context: Context) => Affine | undefined;

/** Every tile has a form, if only as its own index tile. */
export class AffineForms {
  readonly #forms = new Map<Value, Affine>();

  /** The `guesses` are rules that may add guards. They are asked where the exact rules find nothing. */
  constructor(
    private readonly analysis: IndexAnalysis,
    private readonly guesses: ReadonlyMap<OpDef, AffineRule> = new Map(),
  ) {}

  of(wanted: Value): Affine {
    const { analysis, guesses } = this;
    const sourcesOf = ({ op, type }: Value): readonly Value[] =>
      op && !isScalar(type) && (RULES.has(op.def) || guesses.has(op.def)) ? op.operands : [];
    for (const value of sourcesFirst(wanted, sourcesOf, this.#forms)) {
      const forms = sourcesOf(value).map((source) => this.#forms.get(source) as Affine);
      const context = { op: value.op as Op, write: new Formulas(value), analysis };
      const by = (rules: typeof guesses): Affine | undefined =>
        forms.length > 0 ? rules.get(context.op.def)?.(forms, context) : undefined;
      this.#forms.set(value, by(RULES) ?? by(guesses) ?? leaf(value, context.write));
    }
    return this.#forms.get(wanted) as Affine;
  }
}

function leaf(value: Value, write: Formulas): Affine {
  const element = elementOf(value.type);
  const zero = write.constant(0, element);
  const flat = { offset: zero, strides: shapeOf(value.type).map(() => zero), indices: [], guards: [] };
  const [constant, range] = [constantOf(value), value.definedBy(tt.MakeRange)];
  if (isScalar(value.type)) return { ...flat, offset: value };
  if (constant !== undefined) return { ...flat, offset: write.constant(constant, element) };
  if (!range) return { ...flat, indices: [value], reason: describeIndex(value) };
  return { ...flat, offset: write.constant(range.attrs.start, element), strides: [write.constant(1, element)] };
}

const REASONS: readonly (readonly [readonly OpDef[], string])[] = [
  [[view.Load, view.AtomicRMW, view.AtomicCAS], "is loaded from memory"],
  [[arith.RemSI, arith.RemUI], "is a remainder"],
  [[arith.DivSI, arith.DivUI], "is a quotient"],
  [[arith.MulI], "is a product of two tiles"],
  [[arith.Select], "is chosen lane by lane"],
  [[arith.MinSI, arith.MaxSI, arith.MinUI, arith.MaxUI], "is clamped"],
  [[arith.AndI, arith.OrI, arith.XOrI, arith.ShLI, arith.ShRSI, arith.ShRUI], "comes from bit operations"],
  [[arith.TruncI, arith.ExtSI, arith.ExtUI], "passed through another integer type"],
];

function describeIndex({ op }: Value): string {
  const source = op?.is(arith.TruncI) || op?.is(arith.ExtSI) ? op.named.source.op : undefined;
  const cause = source?.is(view.Load) ? source : op;
  if (!cause || Junction.allOf(cause).length > 0) {
    return "the index changes lane by lane in a loop or branch";
  }
  return `the index ${REASONS.find(([defs]) => defs.includes(cause.def))?.[1] ?? `comes from ${cause.def.name}`}`;
}

function sum(lhs: Affine, rhs: Affine, write: Formulas): Affine {
  const indices = [...lhs.indices];
  for (const index of rhs.indices) {
    const place = indices.findIndex(({ type }) => type === index.type);
    if (place < 0) indices.push(index);
    else indices[place] = write.add(indices[place], index);
  }
  return {
    offset: write.add(lhs.offset, rhs.offset),
    strides: lhs.strides.map((stride, axis) => write.add(stride, rhs.strides[axis])),
    indices,
    reason: lhs.reason ?? rhs.reason,
    guards: [...new Set([...lhs.guards, ...rhs.guards])],
  };
}

function scaled(form: Affine, factor: Term | number, write: Formulas): Affine {
  const filling = ({ type }: Term): Term | number =>
    typeof factor === "number" ? factor : write.apply(tt.Splat, [factor], {}, type);
  return {
    ...form,
    offset: write.mul(form.offset, factor),
    strides: form.strides.map((stride) => write.mul(stride, factor)),
    indices: form.indices.map((index) => write.mul(index, filling(index))),
  };
}

const product: AffineRule = ([lhs, rhs], { write }) => {
  const [form, factor] = isFlat(rhs) ? [lhs, rhs] : [rhs, lhs];
  return isFlat(factor) && factor.guards.length === 0 ? scaled(form, factor.offset, write) : undefined;
};

const shiftLeft: AffineRule = ([form], { op, write }) => {
  const factor = shiftFactor(op);
  return factor !== undefined && factor <= LARGEST ? scaled(form, factor, write) : undefined;
};

/** The strides go where their axes go, and the index tiles are rearranged in the same way, short of being repeated. */
const rearrangement: AffineRule = ([form], { op, write }) => {
  const zero = write.constant(0, form.offset.type);
  const strides = sourceAxes(op)?.map((axis) => form.strides[axis] ?? zero) as Term[];
  const moved = (index: Term): Term => (op.is(tt.Broadcast) ? index : write.apply(op.def, [index], op.attrs));
  return { ...form, strides, indices: form.indices.map(moved) };
};

/** A ramp that is cut into rows keeps its strides; an index tile that is reshaped is simply a new one. */
const reshape: AffineRule = ([form], context) => {
  const { op, write } = context;
  if (form.indices.length > 0) return undefined;
  if (sourceAxes(op)) return rearrangement([form], context);
  const [from, to] = [op.source, op.result].map(({ type }) => shapeOf(type));
  const [stride, ...others] = form.strides.filter((_, axis) => from[axis] > 1);
  const strideOf = (size: number, axis: number): Term =>
    write.mul(stride, size > 1 ? elementCount(to.slice(axis + 1)) : 0);
  return others.length === 0 ? { ...form, strides: to.map(strideOf) } : undefined;
};

/**
 * Any op keeps a tile straight if each axis lies within one run, as those of a block of 32 do for `i % 3136` and
 * `i // 3136`, or a ramp that cannot wrap does in a wider type. The op is then needed for the first lane alone.
 */
const withinRuns: AffineRule = (forms, { op, write, analysis }) => {
  if (forms.some(({ indices }) => indices.length > 0)) return undefined;
  const { type } = op.result;
  const runs = shapeOf(type).map((_, axis) => analysis.run(op.result, axis));
  if (runs.some(({ length }, axis) => length < shapeOf(type)[axis])) return undefined;
  return {
    offset: write.apply(
      op.def,
      forms.map(({ offset }) => offset),
      op.attrs,
      elementOf(type),
    ),
    strides: runs.map(({ step }) => write.constant(step, elementOf(type))),
    indices: [],
    guards: forms.flatMap(({ guards }) => guards),
  };
};

const choice: AffineRule = ([condition, ifTrue, ifFalse], { write }) => {
  const isPlain = ({ indices, guards }: Affine): boolean => indices.length + guards.length === 0;
  if (!isFlat(condition) || ![condition, ifTrue, ifFalse].every(isPlain)) return undefined;
  const pick = (a: Term, b: Term): Term =>
    a === b || (Number.isSafeInteger(numberIn(a)) && numberIn(a) === numberIn(b))
      ? a
      : write.apply(arith.Select, [condition.offset, a, b]);
  const strides = ifTrue.strides.map((stride, axis) => pick(stride, ifFalse.strides[axis]));
  return { ...ifTrue, offset: pick(ifTrue.offset, ifFalse.offset), strides };
};

const RULES = new Map<OpDef, AffineRule>([
  [arith.AddI, ([lhs, rhs], { write }) => sum(lhs, rhs, write)],
  [arith.SubI, ([lhs, rhs], { write }) => sum(lhs, scaled(rhs, -1, write), write)],
  [arith.MulI, product],
  [arith.ShLI, shiftLeft],
  ...each([arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI, arith.ShRSI, arith.ShRUI, arith.AndI], withinRuns),
  ...each([arith.ExtSI, arith.ExtUI, arith.TruncI, arith.MinSI, arith.MaxSI, arith.CmpI], withinRuns),
  [arith.Select, choice],
  [tt.Reshape, reshape],
  ...each([tt.Splat, tt.Broadcast, tt.ExpandDims, tt.Trans], rearrangement),
]);
