import { backwardSlice, type Divisibility, inOrderOfDefinition } from "../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  elementCount,
  elementOf,
  i32,
  isConstant,
  Junction,
  numberOf,
  type Op,
  type OpDef,
  sameShape,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../ir/index.js";
import { isUniform, uniformLane } from "../cleanup/shape-patterns.js";

/**
 * A tile of integers as `offset + i * strides[0] + j * strides[1] + ...`, plus a lane of each index tile. It is exact
 * in wrapping arithmetic. `rows[:, None] % m * n + arange(8)[None, :]` has strides [0, 1] and one index tile.
 */
export interface Affine {
  readonly offset: Value;
  readonly strides: readonly Value[];
  /** Whatever is not a stride. Each has the rank of the tile, repeats along its axes of size 1, and has its own shape. */
  readonly indices: readonly Value[];
  /** What the first index tile is. */
  readonly reason?: string;
  /** Conditions without which this does not hold. */
  readonly guards: readonly Value[];
}

/** The only axis along which the tile changes, if it does so by `stride` from lane to lane. */
export function rampAxis({ strides, indices }: Affine, stride: number): number | undefined {
  const changing = [...strides.keys()].filter((axis) => !isConstant(strides[axis], 0));
  return indices.length === 0 && changing.length === 1 && isConstant(strides[changing[0]], stride)
    ? changing[0]
    : undefined;
}

export function isFlat({ strides, indices }: Affine): boolean {
  return indices.length === 0 && strides.every((stride) => isConstant(stride, 0));
}

interface Context {
  readonly op: Op;
  readonly builder: Builder;
  readonly divisibility: Divisibility;
}

/** The form of a result from those of the operands, or nothing if the result is an index tile. */
export type AffineRule = (forms: readonly Affine[], context: Context) => Affine | undefined;

type AffineRules = ReadonlyMap<OpDef, AffineRule>;

/**
 * The forms of the `wanted` tiles. Every tile has one, if only as its own index tile. The scalars of a form are built
 * beside the tile, so that they are as far outside loops as it is; those that nothing takes up are dead code.
 */
export function affineForms(
  body: Block,
  wanted: Iterable<Value>,
  divisibility: Divisibility,
  rules: AffineRules = EXACT_RULES,
): Map<Value, Affine> {
  const ruleFor = (value: Value): AffineRule | undefined =>
    value.op && !isUniform(value) ? rules.get(value.op.def) : undefined;
  const sourcesOf = (value: Value): readonly Value[] => (ruleFor(value) ? (value.op as Op).operands : []);
  const forms = new Map<Value, Affine>();
  for (const value of inOrderOfDefinition(body, backwardSlice(wanted, sourcesOf))) {
    const builder = Builder.following(value);
    const sources = sourcesOf(value).map((source) => forms.get(source) as Affine);
    const form = ruleFor(value)?.(sources, { op: value.op as Op, builder, divisibility }) ?? leaf(value, builder);
    forms.set(value, form);
  }
  return forms;
}

function leaf(value: Value, builder: Builder): Affine {
  const zero = builder.constant(0, elementOf(value.type));
  const flat = { offset: zero, strides: shapeOf(value.type).map(() => zero), indices: [], guards: [] };
  if (isUniform(value)) return { ...flat, offset: uniformLane(value, builder) };
  const range = value.definedBy(tt.MakeRange);
  if (range) return { ...flat, offset: builder.int(range.attrs.start), strides: [builder.int(1)] };
  return { ...flat, indices: [value], reason: describeIndex(value) };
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

function sum(lhs: Affine, rhs: Affine, builder: Builder): Affine {
  const indices = [...lhs.indices];
  for (const index of rhs.indices) {
    const place = indices.findIndex(({ type }) => type === index.type);
    if (place < 0) indices.push(index);
    else indices[place] = builder.add(indices[place], index);
  }
  return {
    offset: builder.add(lhs.offset, rhs.offset),
    strides: lhs.strides.map((stride, axis) => builder.add(stride, rhs.strides[axis])),
    indices,
    reason: lhs.reason ?? rhs.reason,
    guards: [...new Set([...lhs.guards, ...rhs.guards])],
  };
}

function scaled(form: Affine, factor: Value, builder: Builder): Affine {
  return {
    ...form,
    offset: builder.mul(form.offset, factor),
    strides: form.strides.map((stride) => builder.mul(stride, factor)),
    indices: form.indices.map((index) => builder.mul(index, builder.splat(factor, index.type))),
  };
}

const product: AffineRule = ([lhs, rhs], { builder }) => {
  const [form, factor] = isFlat(rhs) ? [lhs, rhs] : [rhs, lhs];
  return isFlat(factor) && factor.guards.length === 0 ? scaled(form, factor.offset, builder) : undefined;
};

const shiftLeft: AffineRule = ([form], { op, builder }) => {
  const count = numberOf(op.operands[1]);
  if (count === undefined || count < 0 || count > 30) return undefined;
  return scaled(form, builder.constant(2 ** count, form.offset.type), builder);
};

/** Applies a rearrangement to the index tiles, and gives the strides their new places. */
function rearranged(form: Affine, strides: readonly Value[], { op, builder }: Context): Affine {
  return { ...form, strides, indices: form.indices.map((index) => builder.value(op.def, [index], op.attrs)) };
}

/** A ramp that is cut into rows keeps its strides; an index tile that is reshaped is simply a new one. */
const reshape: AffineRule = ([form], { op, builder }) => {
  const [from, to] = [op.source, op.result].map(({ type }) => shapeOf(type));
  const long = (shape: readonly number[]): number[] => shape.filter((size) => size > 1);
  const strides = form.strides.filter((_, axis) => from[axis] > 1);
  if (form.indices.length > 0 || (strides.length > 1 && !sameShape(long(from), long(to)))) return undefined;
  const strideOf = (size: number, axis: number): Value => {
    if (size === 1) return builder.constant(0, form.offset.type);
    if (strides.length > 1) return strides[long(to.slice(0, axis)).length];
    const lanesAfter = elementCount(to.slice(axis + 1));
    return builder.mul(strides[0], lanesAfter);
  };
  return { ...form, strides: to.map(strideOf) };
};

/** A ramp that starts at a multiple of its length cannot wrap, so it is still one in a wider type. */
export function cannotWrap(start: Value, length: number, divisibility: Divisibility): boolean {
  const known = numberOf(start);
  return divisibility.of(start) >= length || (known !== undefined && known >= 0 && known < 2 ** 30);
}

const extension: AffineRule = ([form], { op, builder, divisibility }) => {
  const axis = rampAxis(form, 1);
  if (axis === undefined || form.offset.type !== i32) return undefined;
  if (!cannotWrap(form.offset, shapeOf(op.result.type)[axis], divisibility)) return undefined;
  const extend = (scalar: Value): Value => builder.cast(op.def, scalar, elementOf(op.result.type));
  return { ...form, offset: extend(form.offset), strides: form.strides.map(extend) };
};

const choice: AffineRule = ([condition, ifTrue, ifFalse], { builder }) => {
  const isPlain = ({ indices, guards }: Affine): boolean => indices.length + guards.length === 0;
  if (!isFlat(condition) || ![condition, ifTrue, ifFalse].every(isPlain)) return undefined;
  const pick = (a: Value, b: Value): Value =>
    numberOf(a) !== undefined && numberOf(a) === numberOf(b) ? a : builder.select(condition.offset, a, b);
  const strides = ifTrue.strides.map((stride, axis) => pick(stride, ifFalse.strides[axis]));
  return { ...ifTrue, offset: pick(ifTrue.offset, ifFalse.offset), strides };
};

export const EXACT_RULES: AffineRules = new Map<OpDef, AffineRule>([
  [arith.AddI, ([lhs, rhs], { builder }) => sum(lhs, rhs, builder)],
  [
    arith.SubI,
    ([lhs, rhs], { builder }) => sum(lhs, scaled(rhs, builder.constant(-1, rhs.offset.type), builder), builder),
  ],
  [arith.MulI, product],
  [arith.ShLI, shiftLeft],
  [arith.ExtSI, extension],
  [arith.Select, choice],
  [tt.Broadcast, ([form]) => form],
  [tt.Reshape, reshape],
  [
    tt.ExpandDims,
    ([form], context) => {
      const zero = context.builder.constant(0, form.offset.type);
      return rearranged(form, form.strides.toSpliced(context.op.attrs.axis as number, 0, zero), context);
    },
  ],
  [
    tt.Trans,
    ([form], context) => {
      const strides = (context.op.attrs.order as readonly number[]).map((axis) => form.strides[axis]);
      return rearranged(form, strides, context);
    },
  ],
]);
