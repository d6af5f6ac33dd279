import type { Attrs } from "./attributes.js";
import { nameOperands, type OpDef, operandIndex, type Trait } from "./definition.js";
import type { Location } from "./location.js";
import type { Type } from "./types.js";
import { Users } from "./users.js";

let valuesMade = 0;

/** One list for all that are empty keeps ops small, and a walk over them in the cache. */
const NONE: readonly never[] = [];

/** An SSA value: a result of an op, or an argument of a block. */
export class Value {
  readonly users = new Users();
  /** For hashing only: it depends on what was compiled before, so no output may. */
  readonly serial = valuesMade++;
  /** For `Marks`. */
  mark = 0;
  /** The op that computes this value; a block argument has none. */
  readonly op: Op | undefined;

  constructor(
    public type: Type,
    readonly owner: Op | Block,
    /** A hint for the printer, which makes it unique. */
    public name?: string,
  ) {
    this.op = owner instanceof Op ? owner : undefined;
  }

  /** The block in which this value is defined. */
  get block(): Block | undefined {
    return this.op ? this.op.block : (this.owner as Block);
  }

  /** The place of this value among its op's results or its block's arguments. */
  get index(): number {
    return (this.owner instanceof Op ? this.owner.results : this.owner.args).indexOf(this);
  }

  definedBy<A extends Attrs, N>(def: OpDef<A, N>): Op<A, N> | undefined {
    return this.op?.is(def) ? this.op : undefined;
  }

  replaceUses(replacement: Value, where: (user: Op) => boolean = () => true): void {
    if (replacement === this || this.users.size === 0) return;
    for (const user of [...this.users]) {
      if (where(user)) user.setOperands(user.operands.map((operand) => (operand === this ? replacement : operand)));
    }
  }
}

/** Everything that makes up an op, apart from its definition and location. */
export interface OpParts<A extends Attrs = Attrs> {
  readonly operands: readonly Value[];
  readonly attrs: A;
  readonly types: readonly Type[];
  readonly regions: readonly Block[];
}

/** `A` is the type of its attributes and `N` that of its operands by name, where its definition is known. */
export class Op<A extends Attrs = Attrs, N = unknown> {
  readonly results: Value[];
  readonly regions: readonly Block[];
  attrs: A;
  block: Block | undefined;
  previous: Op | undefined;
  next: Op | undefined;
  /** For `Marks`. */
  mark = 0;
  #operands: readonly Value[] = NONE;
  #named: N | undefined;

  constructor(
    readonly def: OpDef<A, N>,
    parts: OpParts<A>,
    public location: Location | undefined,
  ) {
    this.attrs = parts.attrs;
    this.results = parts.types.map((type) => new Value(type, this));
    this.regions = parts.regions.length === 0 ? NONE : parts.regions;
    for (const region of this.regions) region.parent = this;
    this.setOperands(parts.operands);
  }

  get operands(): readonly Value[] {
    return this.#operands;
  }

  /** The operands under the names that the definition gives them: `load.named.mask`. */
  get named(): N {
    this.#named ??= nameOperands(this.def, this.#operands);
    return this.#named;
  }

  /** The operand of an op that takes one, or the first of several alike. */
  get source(): Value {
    return this.#operands[0];
  }

  get result(): Value {
    return this.results[0];
  }

  /** The op whose region holds this one. */
  get parent(): Op | undefined {
    return this.block?.parent;
  }

  /** Narrows the attributes and operands. The brand keeps `this` usable where the test fails. */
  is<B extends Attrs, M>(def: OpDef<B, M>): this is Op<B, M> & Narrowed {
    return (this.def as OpDef) === def;
  }

  has(trait: Trait): boolean {
    return this.def.traits.includes(trait);
  }

  setOperands(operands: readonly Value[]): void {
    for (const operand of this.#operands) operand.users.delete(this);
    this.#operands = operands;
    this.#named = undefined;
    for (const operand of operands) operand.users.add(this);
  }

  setOperand(which: number | string, value: Value): void {
    const index = typeof which === "number" ? which : operandIndex(this.def, which);
    this.setOperands(this.#operands.with(index, value));
  }

  /** Whether `other` lies in one of this op's regions, at any depth. */
  encloses(other: Op | Value): boolean {
    for (let op = other.block?.parent; op; op = op.parent) if (op === this) return true;
    return false;
  }

  /** The op of `block` that encloses this one, or is it. */
  ancestorIn(block: Block | undefined): Op | undefined {
    return this.block === block ? this : this.parent?.ancestorIn(block);
  }

  moveBefore(anchor: Op): void {
    anchor.block?.insert(this, anchor);
  }

  /** Redirects the uses of the results, which hand on their names, and erases the op. */
  replaceWith(values: readonly Value[]): void {
    this.results.forEach((result, index) => {
      values[index].name ??= result.name;
      result.replaceUses(values[index]);
    });
    this.erase();
  }

  /** Removes the op with all that it holds. An erased op has no `block`. */
  erase(): void {
    for (const region of this.regions) for (const op of region.ops) op.erase();
    this.setOperands(NONE);
    this.block?.remove(this);
  }
}

interface Narrowed {
  readonly narrowed: never;
}

/** A list of ops that ends in a terminator. Control flow is structured, so a region is a single block. */
export class Block {
  readonly args: Value[];
  parent: Op | undefined;
  first: Op | undefined;
  last: Op | undefined;

  constructor(argTypes: readonly Type[] = []) {
    this.args = argTypes.map((type) => new Value(type, this));
  }

  /** A copy of the list, so the block may be edited during a loop over it. */
  get ops(): Op[] {
    const ops: Op[] = [];
    for (let op = this.first; op; op = op.next) ops.push(op);
    return ops;
  }

  get terminator(): Op {
    if (!this.last?.has("terminator")) throw new Error("the block has no terminator");
    return this.last;
  }

  /** Every op at any depth, each before the ops of its regions. */
  walk(found: Op[] = []): Op[] {
    for (let op = this.first; op; op = op.next) {
      found.push(op);
      for (const region of op.regions) region.walk(found);
    }
    return found;
  }

  opsOf<A extends Attrs, N>(def: OpDef<A, N>): Op<A, N>[] {
    return this.walk().filter((op) => op.is(def));
  }

  addArgument(type: Type, name?: string): Value {
    const argument = new Value(type, this, name);
    this.args.push(argument);
    return argument;
  }

  /** Puts `op` before `anchor`, or at the end, taking it from wherever it was. */
  insert(op: Op, anchor?: Op): void {
    if (op === anchor) return;
    op.block?.remove(op);
    op.block = this;
    this.link(anchor ? anchor.previous : this.last, op);
    this.link(op, anchor);
  }

  remove(op: Op): void {
    this.link(op.previous, op.next);
    op.block = op.previous = op.next = undefined;
  }

  private link(before: Op | undefined, after: Op | undefined): void {
    if (before) before.next = after;
    else this.first = after;
    if (after) after.previous = before;
    else this.last = before;
  }
}
