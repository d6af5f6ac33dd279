import type { Attrs } from "./attributes.js";
import { chargeOp } from "./budget.js";
import { Block, Op, type OpParts, Value } from "./core.js";
import { inferTypes, type NoAttrs, type OpDef, typesOf } from "./definition.js";
import { arith, scf, tt, vector } from "./dialects/index.js";
import { type Folded, fold } from "./fold.js";
import { type Lane, toLane } from "./lanes.js";
import type { Location } from "./location.js";
import {
  elementOf,
  i1,
  i32,
  type ScalarType,
  type Shape,
  shapeOf,
  type Type,
  tensorType,
  withElement,
} from "./types.js";

/** A value, or a number that becomes a constant of the other operand's type. */
export type Operand = Value | Lane;

/** The attributes may be left out where none is required. */
type AttrsThen<A, Rest extends unknown[]> = NoAttrs extends A ? [attrs?: A, ...Rest] : [attrs: A, ...Rest];

/** The values that a region hands back. */
type Yielded = readonly Value[] | undefined;

/** Attributes are replaced and never edited, so ops can share them. */
const NO_ATTRS: NoAttrs = {};

/** Inserts ops at a point in a block. All methods but `op` and `clone` fold, and may return an existing value. */
export class Builder {
  /** Hears of every op that is inserted. */
  onInsert: ((op: Op) => void) | undefined;

  /** Inserts before `anchor`, or else at the end of `block`. */
  constructor(
    public block: Block,
    public anchor?: Op,
    public location?: Location,
  ) {}

  static before(op: Op): Builder {
    return new Builder(op.block as Block, op, op.location);
  }

  static after(op: Op): Builder {
    return new Builder(op.block as Block, op.next, op.location);
  }

  static atStart(block: Block): Builder {
    return new Builder(block, block.first, block.parent?.location);
  }

  /** Inserts at the first point where `value` exists. */
  static following(value: Value): Builder {
    return value.owner instanceof Op ? Builder.after(value.owner) : Builder.atStart(value.owner);
  }

  moveBefore(op: Op): this {
    this.block = op.block as Block;
    this.anchor = op;
    this.location = op.location;
    return this;
  }

  /** Runs `build` with the insertion point at the end of `block`. */
  within<T>(block: Block, build: () => T): T {
    const [outerBlock, outerAnchor] = [this.block, this.anchor];
    [this.block, this.anchor] = [block, undefined];
    try {
      return build();
    } finally {
      [this.block, this.anchor] = [outerBlock, outerAnchor];
    }
  }

  /** Builds an op exactly as given. Result types that are left out are inferred. */
  op<A extends Attrs, N>(
    def: OpDef<A, N>,
    operands: readonly Value[],
    ...[given, types, regions = []]: AttrsThen<A, [types?: readonly Type[], regions?: readonly Block[]]>
  ): Op<A, N> {
    const attrs = (given ?? NO_ATTRS) as A;
    return this.create(def, { operands, attrs, types: types ?? inferTypes(def, operands, attrs), regions });
  }

  /** The result of an op that has one. */
  value<A extends Attrs>(def: OpDef<A>, operands: readonly Value[], ...rest: AttrsThen<A, [type?: Type]>): Value {
    const attrs = (rest[0] ?? NO_ATTRS) as A;
    const type = rest[1] ?? inferTypes(def, operands, attrs)[0];
    const folded = fold(def, { operands, attrs, type });
    if (folded !== undefined) return this.materialize(folded, type);
    return this.create(def, { operands, attrs, types: [type], regions: [] }).result;
  }

  materialize(folded: Folded, type: Type): Value {
    return folded instanceof Value ? folded : this.constant(folded, type);
  }

  /** Copies an op with its regions. Operands are looked up in `mapping`, which learns the copies. */
  clone<A extends Attrs, N>(original: Op<A, N>, mapping: Map<Value, Value> = new Map()): Op<A, N> {
    const operands = original.operands.map((operand) => mapping.get(operand) ?? operand);
    const regions = original.regions.map((region) => {
      const copy = new Block();
      for (const arg of region.args) mapping.set(arg, copy.addArgument(arg.type, arg.name));
      for (const op of region.ops) this.within(copy, () => this.clone(op, mapping));
      return copy;
    });
    const op = this.create(original.def, {
      operands,
      attrs: original.attrs,
      types: typesOf(original.results),
      regions,
    });
    op.location = original.location;
    original.results.forEach((result, index) => {
      op.results[index].name = result.name;
      mapping.set(result, op.results[index]);
    });
    return op;
  }

  /** Copies the ops of `region` with `args` for its arguments, and returns the operands of its terminator. */
  inline(region: Block, args: readonly Value[], mapping: Map<Value, Value> = new Map()): Value[] {
    for (const [index, arg] of region.args.entries()) mapping.set(arg, args[index]);
    for (const op of region.ops.slice(0, -1)) this.clone(op, mapping);
    return region.terminator.operands.map((operand) => mapping.get(operand) ?? operand);
  }

  /** A scalar, tensor or vector constant; the lanes are wrapped or rounded to the type. */
  constant(lanes: Lane | readonly Lane[], type: Type): Value {
    const element = elementOf(type);
    const all = typeof lanes === "object" ? lanes.map((lane) => toLane(lane, element)) : [toLane(lanes, element)];
    const value = all.every((lane) => Object.is(lane, all[0])) ? all[0] : all;
    return this.create(arith.Constant, { operands: [], attrs: { value }, types: [type], regions: [] }).result;
  }

  int(value: number): Value {
    return this.constant(value, i32);
  }

  bool(value: boolean): Value {
    return this.constant(Number(value), i1);
  }

  /** Any op that takes two operands of one type: `binary(arith.ShRUI, x, 3)`. */
  binary(def: OpDef<NoAttrs>, lhs: Operand, rhs: Operand): Value {
    return this.value(def, this.alike(lhs, rhs));
  }

  add(lhs: Operand, rhs: Operand): Value {
    return this.arithmetic(arith.AddI, arith.AddF, lhs, rhs);
  }

  sub(lhs: Operand, rhs: Operand): Value {
    return this.arithmetic(arith.SubI, arith.SubF, lhs, rhs);
  }

  mul(lhs: Operand, rhs: Operand): Value {
    return this.arithmetic(arith.MulI, arith.MulF, lhs, rhs);
  }

  and(lhs: Operand, rhs: Operand): Value {
    return this.binary(arith.AndI, lhs, rhs);
  }

  or(lhs: Operand, rhs: Operand): Value {
    return this.binary(arith.OrI, lhs, rhs);
  }

  not(value: Value): Value {
    return this.binary(arith.XOrI, value, -1);
  }

  /** `arith.cmpi` or `arith.cmpf`, as the operands need. */
  compare(predicate: arith.IntPredicate | arith.FloatPredicate, lhs: Operand, rhs: Operand): Value {
    const operands = this.alike(lhs, rhs);
    const def: OpDef = elementOf(operands[0].type).kind === "float" ? arith.CmpF : arith.CmpI;
    return this.value(def, operands, { predicate });
  }

  select(condition: Value, ifTrue: Operand, ifFalse: Operand): Value {
    return this.value(arith.Select, [condition, ...this.alike(ifTrue, ifFalse)]);
  }

  /** Converts each lane to `element`; nothing is built if it already has that type. */
  cast(def: OpDef, source: Value, element: ScalarType): Value {
    return elementOf(source.type) === element
      ? source
      : this.value(def, [source], {}, withElement(source.type, element));
  }

  /** Fills a tensor or vector of the shape of `like` with a scalar, which stays as it is if `like` is a scalar. */
  splat(scalar: Value, like: Type): Value {
    const type = withElement(like, elementOf(scalar.type));
    if (type.kind === "vector") return this.value(vector.Splat, [scalar], {}, type);
    return type.kind === "tensor" ? this.value(tt.Splat, [scalar], {}, type) : scalar;
  }

  /** Repeats a scalar, or a tensor of the same rank, to fill `shape`. */
  broadcast(source: Value, shape: Shape): Value {
    if (shape.length === 0) return source;
    const def = shapeOf(source.type).length === 0 ? tt.Splat : tt.Broadcast;
    return this.value(def, [source], {}, tensorType(shape, elementOf(source.type)));
  }

  /** Gives a tensor with one axis the rank `rank`, lying along `axis`. */
  along(axis: number, rank: number, source: Value): Value {
    let result = source;
    for (let added = 0; added < rank; added++) {
      if (added !== axis) result = this.value(tt.ExpandDims, [result], { axis: added });
    }
    return result;
  }

  /** An `scf.for`. `body` builds one trip and returns the carried values for the next. */
  forLoop(
    [start, end, step]: readonly [Operand, Operand, Operand],
    initial: readonly Value[],
    body: (counter: Value, carried: Value[]) => Yielded,
  ): readonly Value[] {
    const bounds = this.alike(start, end, step);
    const region = this.region(typesOf([bounds[0], ...initial]), ([counter, ...carried]) => body(counter, carried));
    return this.op(scf.For, [...bounds, ...initial], {}, undefined, [region]).results;
  }

  /** Whether an `scf.for` goes on after the trip of `counter`. Adding the step first could wrap. */
  hasNextTrip(counter: Value, end: Value, step: Value): Value {
    return this.compare("ult", step, this.sub(end, counter));
  }

  /** An `scf.if`, or just the arm that a constant condition picks. */
  ifElse(condition: Value, ifTrue: () => Yielded, ifFalse: () => Yielded = () => []): readonly Value[] {
    const known = condition.definedBy(arith.Constant)?.attrs.value;
    if (known !== undefined) return (known ? ifTrue() : ifFalse()) ?? [];
    const arms = [this.region([], ifTrue), this.region([], ifFalse)];
    return this.op(scf.If, [condition], {}, typesOf(arms[0].terminator.operands), arms).results;
  }

  /** An `scf.while`. `test` returns the condition, then the values for `body` and for the results. */
  whileLoop(
    initial: readonly Value[],
    test: (carried: Value[]) => readonly Value[],
    body: (tested: Value[]) => Yielded,
  ): readonly Value[] {
    const before = this.region(typesOf(initial), test, scf.Condition);
    const types = typesOf(before.terminator.operands.slice(1));
    return this.op(scf.While, initial, {}, types, [before, this.region(types, body)]).results;
  }

  /** A block for an op yet to be built. It ends in `terminator`, on the values that `build` returns. */
  region(argTypes: readonly Type[], build: (args: Value[]) => Yielded, terminator: OpDef = scf.Yield): Block {
    const block = new Block(argTypes);
    // Copied, since `build` may hand back the results of another op, a list that grows with its slots.
    this.within(block, () => this.op(terminator, [...(build([...block.args]) ?? [])]));
    return block;
  }

  private create<A extends Attrs, N>(def: OpDef<A, N>, parts: OpParts<A>): Op<A, N> {
    chargeOp(parts.types, this.location);
    const op = new Op(def, parts, this.location);
    this.block.insert(op, this.anchor);
    this.onInsert?.(op);
    return op;
  }

  private arithmetic(onInts: OpDef<NoAttrs>, onFloats: OpDef<NoAttrs>, lhs: Operand, rhs: Operand): Value {
    const operands = this.alike(lhs, rhs);
    return this.value(elementOf(operands[0].type).kind === "float" ? onFloats : onInts, operands);
  }

  /** Numbers take the type of the first operand that is a value, or else i32. */
  private alike(...operands: Operand[]): Value[] {
    const type = operands.find((operand) => operand instanceof Value)?.type ?? i32;
    return operands.map((operand) => this.materialize(operand, type));
  }
}

/** Names a value for the printer, unless it has a name. */
export function named(name: string | undefined, value: Value): Value {
  value.name ??= name;
  return value;
}
