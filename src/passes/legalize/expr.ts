import {
  arith,
  type Builder,
  elementOf,
  type FloatType,
  f32,
  f64,
  intType,
  type Lane,
  type Module,
  math,
  type NoAttrs,
  type OpDef,
  type ScalarType,
  type Value,
  vector,
  withElement,
} from "../../ir/index.js";

/** Where expressions are built, and what they may rely on. */
export interface Scope {
  readonly builder: Builder;
  /** As in WGSL: float arithmetic may be regrouped, may flush subnormals, and may assume that it meets no NaN. */
  readonly looseFloats: boolean;
}

export function hasLooseFloats(module: Module): boolean {
  return module.attrs.target?.kind === "webgpu";
}

/** An expression, or a number that takes the type of the expression beside it. */
export type Term = Expr | Lane;

/**
 * A scalar or vector value with arithmetic as methods, so that formulas read as formulas: `x.mul(x).add(1)`.
 * Integers are signed unless the method's name ends in `U`, and comparisons of floats are false for NaN.
 */
export class Expr {
  constructor(
    readonly scope: Scope,
    readonly value: Value,
  ) {}

  get element(): ScalarType {
    return elementOf(this.value.type);
  }

  get width(): number {
    return this.element.bits;
  }

  /** Another value in the same scope. */
  wrap(value: Value): Expr {
    return new Expr(this.scope, value);
  }

  /** A number becomes a constant of this one's shape, and by default of its element type. */
  like(term: Term, element: ScalarType = this.element): Expr {
    if (term instanceof Expr) return term;
    return this.wrap(this.scope.builder.constant(term, withElement(this.value.type, element)));
  }

  /** Any op whose first operand is this one, and whose result type follows from its operands. */
  apply(def: OpDef<NoAttrs>, ...others: Term[]): Expr {
    return this.wrap(this.scope.builder.value(def, [this.value, ...others.map((other) => this.like(other).value)]));
  }

  add(other: Term): Expr {
    return this.apply(this.isFloat ? arith.AddF : arith.AddI, other);
  }

  sub(other: Term): Expr {
    return this.apply(this.isFloat ? arith.SubF : arith.SubI, other);
  }

  /** `other - this`. */
  from(other: Term): Expr {
    return this.like(other).sub(this);
  }

  mul(other: Term): Expr {
    return this.apply(this.isFloat ? arith.MulF : arith.MulI, other);
  }

  /** `this * factor + addend`, which may or may not round in between. */
  mulAdd(factor: Term, addend: Term): Expr {
    return this.apply(math.Fma, factor, addend);
  }

  div(other: Term): Expr {
    return this.apply(arith.DivF, other);
  }

  /** `other / this`. */
  into(other: Term): Expr {
    return this.like(other).div(this);
  }

  squared(): Expr {
    return this.mul(this);
  }

  neg(): Expr {
    return this.isFloat ? this.apply(arith.NegF) : this.from(0);
  }

  abs(): Expr {
    return this.apply(this.isFloat ? math.AbsF : math.AbsI);
  }

  sqrt(): Expr {
    return this.apply(math.Sqrt);
  }

  floor(): Expr {
    return this.apply(math.Floor);
  }

  /** To the nearest whole number, ties to even. */
  round(): Expr {
    return this.apply(math.RoundEven);
  }

  and(other: Term): Expr {
    return this.apply(arith.AndI, other);
  }

  or(other: Term): Expr {
    return this.apply(arith.OrI, other);
  }

  xor(other: Term): Expr {
    return this.apply(arith.XOrI, other);
  }

  not(): Expr {
    return this.xor(-1);
  }

  shl(count: Term): Expr {
    return this.apply(arith.ShLI, count);
  }

  shr(count: Term): Expr {
    return this.apply(arith.ShRSI, count);
  }

  shrU(count: Term): Expr {
    return this.apply(arith.ShRUI, count);
  }

  compare(predicate: arith.IntPredicate | arith.FloatPredicate, other: Term): Expr {
    return this.wrap(this.scope.builder.compare(predicate, this.value, this.like(other).value));
  }

  eq(other: Term): Expr {
    return this.compare(this.isFloat ? "oeq" : "eq", other);
  }

  lt(other: Term): Expr {
    return this.compare(this.isFloat ? "olt" : "slt", other);
  }

  gt(other: Term): Expr {
    return this.like(other).lt(this);
  }

  ge(other: Term): Expr {
    return this.compare(this.isFloat ? "oge" : "sge", other);
  }

  ltU(other: Term): Expr {
    return this.compare("ult", other);
  }

  /** The larger of the two. If they are not ordered, this one. */
  atLeast(bound: Term): Expr {
    const other = this.like(bound);
    return this.isFloat ? this.lt(other).select(other, this) : this.apply(arith.MaxSI, other);
  }

  /** The smaller of the two. If they are not ordered, this one. */
  atMost(bound: Term): Expr {
    const other = this.like(bound);
    return this.isFloat ? other.lt(this).select(other, this) : this.apply(arith.MinSI, other);
  }

  clamp(low: Term, high: Term): Expr {
    return this.atLeast(low).atMost(high);
  }

  /** This is the condition. At least one choice must be an expression, to give the type. */
  select(ifTrue: Term, ifFalse: Term): Expr {
    const typed = (ifTrue instanceof Expr ? ifTrue : ifFalse) as Expr;
    return this.apply(arith.Select, typed.like(ifTrue), typed.like(ifFalse));
  }

  /** Whether this condition holds in some lane. */
  any(): Value {
    return this.value.type.kind === "vector" ? this.apply(vector.AnyTrue).value : this.value;
  }

  cast(def: OpDef, element: ScalarType): Expr {
    return this.wrap(this.scope.builder.cast(def, this.value, element));
  }

  /** An integer of another width, cut or else extended with zeros. */
  resizeU(element: ScalarType): Expr {
    return this.cast(element.bits < this.width ? arith.TruncI : arith.ExtUI, element);
  }

  /** An integer of another width, cut or else extended with its sign. */
  resize(element: ScalarType): Expr {
    return this.cast(element.bits < this.width ? arith.TruncI : arith.ExtSI, element);
  }

  /** The bits of a float, as an integer. */
  bits(): Expr {
    return this.cast(arith.Bitcast, intType(this.width));
  }

  /** The float that has these bits. */
  asFloat(): Expr {
    return this.cast(arith.Bitcast, this.floatOfSameWidth);
  }

  /** Truncates a float to the integer of the same width. */
  toInt(): Expr {
    return this.cast(arith.FPToSI, intType(this.width));
  }

  /** Converts an integer to the float of the same width. */
  toFloat(): Expr {
    return this.cast(arith.SIToFP, this.floatOfSameWidth);
  }

  private get isFloat(): boolean {
    return this.element.kind === "float";
  }

  private get floatOfSameWidth(): FloatType {
    return this.width === 64 ? f64 : f32;
  }
}

export const valuesOf = (exprs: readonly Expr[]): Value[] => exprs.map((expr) => expr.value);

/**
 * `usual`, but with the lanes of `unusual()` where `isUnusual` holds. Those are computed under a branch, so they
 * cost nothing while no lane needs them.
 */
export function unlessRare<T extends readonly Expr[]>(isUnusual: Expr, usual: T, unusual: () => readonly Term[]): T {
  const blend = (): Value[] => valuesOf(unusual().map((term, i) => isUnusual.select(term, usual[i])));
  const results = isUnusual.scope.builder.ifElse(isUnusual.any(), blend, () => valuesOf(usual));
  return results.map((result) => isUnusual.wrap(result)) as readonly Expr[] as T;
}

/** Applies `step` until `goesOn` fails in every lane. A lane that is done must come through `step` unharmed. */
export function repeatWhile(initial: Expr[], goesOn: (state: Expr[]) => Expr, step: (state: Expr[]) => Expr[]): Expr[] {
  const wrap = (values: readonly Value[]): Expr[] => values.map((value) => initial[0].wrap(value));
  const test = (state: Value[]): Value[] => [goesOn(wrap(state)).any(), ...state];
  return wrap(initial[0].scope.builder.whileLoop(valuesOf(initial), test, (state) => valuesOf(step(wrap(state)))));
}
