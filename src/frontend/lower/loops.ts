/** Loops that stay loops. A variable is carried if it exists before the loop, holds run-time values and is assigned. */
import {
  arith,
  Block,
  type Builder,
  CompileError,
  constantOf,
  elementOf,
  named,
  scf,
  tt,
  typesOf,
  type Value,
} from "../../ir/index.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { OutOfScope } from "../python/names.js";
import { describe, fail, isNumber, type PyValue, type Range } from "../python/values.js";
import { namesBoundBy, type StatementOf, statementsIn } from "../syntax/ast.js";
import { lowerBlock } from "./body.js";
import { toCondition } from "./branches.js";
import { cast } from "./casts.js";
import { int32 } from "./data-types.js";
import { commonInteger } from "./promotion.js";
import { mapTiles, tilesIn, toRuntime, typeText } from "./structure.js";
import { builderOf, type Tile, toTile } from "./tile.js";

type Loop = StatementOf<"for" | "while">;

class Carried {
  private readonly before = new Map<string, PyValue>();
  /** The IR values in those variables, and the name of each. */
  readonly initial: Value[] = [];
  private readonly names: string[] = [];

  constructor(
    private readonly loop: Loop,
    private readonly outer: Frame,
  ) {
    const counters = namesBoundBy(loop);
    for (const name of new Set(statementsIn(loop.body).flatMap(namesBoundBy))) {
      const value = outer.variables.local(name) ?? null;
      const tiles = counters.includes(name) ? [] : tilesIn(value);
      if (tiles.length > 0) this.before.set(name, value);
      for (const tile of tiles) {
        this.initial.push(tile.value);
        this.names.push(name);
      }
    }
  }

  /** Gives the variables of `frame` these IR values in place of the initial ones. */
  bind(values: readonly Value[], frame: Frame): Frame {
    let next = 0;
    const replace = (tile: Tile): Tile => tile.with(named(this.names[next], values[next++]));
    for (const [name, value] of this.before) frame.variables.own.set(name, mapTiles(value, replace));
    return frame;
  }

  /** Lowers one trip in `inner`, and gives the values for the next. */
  lowerBody(inner: Frame): Value[] {
    if (lowerBlock(this.loop.body, inner)) {
      const statement = statementsIn(this.loop.body).find(({ kind }) => kind === "return") ?? this.loop;
      const help = "set a flag that the rest of the body tests, or end a while loop through its condition";
      throw new CompileError("a loop cannot contain 'return'", inner.locate(statement), help);
    }
    const counters = namesBoundBy(this.loop);
    for (const [name, value] of inner.variables.own) {
      const before = this.outer.variables.local(name);
      if (before === undefined || before instanceof OutOfScope)
        this.outer.variables.own.set(name, new OutOfScope("inside a loop"));
      else if (!this.before.has(name) && !counters.includes(name) && tilesIn(value).length > 0) {
        const help = `if it is a parameter or a constexpr, start from a plain copy: \`${name}_now = ${name}\``;
        this.refuse(
          name,
          `'${name}' is ${describe(before)} before the loop, a constant, and cannot change in it`,
          help,
        );
      }
    }
    return [...this.before].flatMap(([name, before]) => {
      const assigned = inner.variables.local(name) ?? null;
      const after = isNumber(assigned) ? toRuntime(assigned, inner, "assignment") : assigned;
      if (typeText(after) === typeText(before)) return tilesIn(after).map(({ value }) => value);
      const help = `start it with the type that it gets in the loop, as in \`${name} = tl.zeros(shape, dtype)\``;
      return this.refuse(
        name,
        `'${name}' is ${typeText(before)} before the loop, but ${typeText(after)} after a trip`,
        help,
      );
    });
  }

  private refuse(name: string, message: string, help: string): never {
    const assignment = statementsIn(this.loop.body).findLast((statement) => namesBoundBy(statement).includes(name));
    throw new CompileError(message, this.outer.locate(assignment ?? this.loop), help);
  }

  /**
   * Builds the loop without the values that a trip leaves as they were, such as the strides of a block pointer.
   * The carried values are the last arguments of each block, and the body is the last block.
   */
  finish(
    blocks: readonly Block[],
    next: readonly Value[],
    build: (keep: (values: readonly Value[]) => Value[]) => readonly Value[],
  ): void {
    const carriedIn = ({ args }: Block): Value[] => args.slice(args.length - this.initial.length);
    const changes = carriedIn(blocks[blocks.length - 1]).map((arg, i) => arg !== next[i]);
    const all = blocks.map(carriedIn);
    const keep = (values: readonly Value[]): Value[] => values.filter((_, i) => changes[i]);
    for (const [i, block] of blocks.entries())
      block.args.splice(block.args.length - changes.length, changes.length, ...keep(all[i]));
    const results = [...build(keep)];
    for (const args of all) for (const [i, arg] of args.entries()) if (!changes[i]) arg.replaceUses(this.initial[i]);
    this.bind(
      this.initial.map((value, i) => (changes[i] ? (results.shift() as Value) : value)),
      this.outer,
    );
  }
}

export function lowerFor(loop: StatementOf<"for">, range: Range, frame: Frame): void {
  const { target } = loop;
  if (target.kind !== "name") fail("a loop over a range needs a single name for its counter");
  const builder = builderOf(frame);
  const { location } = builder;
  const { like, bounds, orient } = frame.within(loop.iterable, () => countUpward(range, frame));
  const carried = new Carried(loop, frame);
  const body = new Block(typesOf([like.value, ...carried.initial]));
  const next = builder.within(body, () => {
    const inner = carried.bind(body.args.slice(1), frame.nested());
    inner.variables.own.set(target.name, like.with(named(target.name, orient(body.args[0]))));
    return carried.lowerBody(inner);
  });
  builder.location = location;
  carried.finish([body], next, (keep) => {
    builder.within(body, () => builder.op(scf.Yield, keep(next)));
    return builder.op(scf.For, [...bounds, ...keep(carried.initial)], {}, undefined, [body]).results;
  });
  const lastValue = (): Tile => {
    const [start, end, step] = bounds;
    const laterTrips = builder.binary(arith.DivUI, builder.sub(builder.sub(end, start), 1), step);
    return like.with(orient(builder.add(start, builder.mul(laterTrips, step))));
  };
  if (frame.variables.local(target.name) instanceof OutOfScope) {
    frame.variables.own.set(target.name, new OutOfScope("inside a loop", lastValue));
  }
}

/** `scf.for` only counts up, so a range that may count down counts its trips, which `orient` turns into its values. */
function countUpward(range: Range, frame: Frame): { like: Tile; bounds: Value[]; orient: (value: Value) => Value } {
  const builder = builderOf(frame);
  const tiles = range.bounds.map((bound) => toTile(builder, bound));
  const odd = tiles.find(({ dtype, shape }) => !dtype.isInteger || shape.length > 0);
  if (odd) fail(`the bounds of a range must be integer scalars, but one is ${odd.description}`);
  const dtype = tiles.map((tile) => tile.dtype).reduce(commonInteger);
  const converted = tiles.map((tile) => cast(tile, dtype.kind === "bool" ? int32 : dtype));
  const [start, end, step] = converted.map(({ value }) => value);
  const [like] = converted;
  const constant = constantOf(step);
  if (Number(constant) === 0) fail("the step of a range cannot be zero");
  if (isPositive(step)) return { like, bounds: [start, end, step], orient: (value) => value };
  // There may be more trips than positive numbers, so they are counted from the lowest.
  const lowest = builder.constant(1n << BigInt(elementOf(step.type).bits - 1), step.type);
  const bounds = [lowest, builder.add(lowest, tripCount(builder, [start, end, step])), builder.constant(1, step.type)];
  return { like, bounds, orient: (trip) => builder.add(start, builder.mul(builder.sub(trip, lowest), step)) };
}

/** Unsigned, so that no distance overflows. A step of zero makes no trip. */
function tripCount(builder: Builder, [start, end, step]: readonly Value[]): Value {
  const descends = builder.compare("slt", step, 0);
  const [low, high] = [builder.select(descends, end, start), builder.select(descends, start, end)];
  const stride = builder.binary(arith.MaxUI, builder.select(descends, builder.sub(0, step), step), 1);
  const laterTrips = builder.binary(arith.DivUI, builder.sub(builder.sub(high, low), 1), stride);
  const runs = builder.and(builder.compare("slt", low, high), builder.compare("ne", step, 0));
  return builder.select(runs, builder.add(laterTrips, 1), 0);
}

/** Recognises the usual steps: constants, and multiples of the grid's size. */
function isPositive(value: Value, depth = 4): boolean {
  const { op } = value;
  if (!op || depth === 0) return false;
  if (op.is(arith.MulI) || op.is(arith.ExtSI)) return op.operands.every((operand) => isPositive(operand, depth - 1));
  return op.is(tt.NumPrograms) || (constantOf(value) ?? 0) > 0;
}

export function lowerWhile(loop: StatementOf<"while">, frame: Frame): void {
  const builder = builderOf(frame);
  const carried = new Carried(loop, frame);
  const [test, body] = [0, 1].map(() => new Block(typesOf(carried.initial)));
  const condition = builder.within(test, () => {
    const value = evaluate(loop.test, carried.bind(test.args, frame.nested()));
    return frame.within(loop.test, () => toCondition(toTile(builder, value)));
  });
  const next = builder.within(body, () => carried.lowerBody(carried.bind(body.args, frame.nested())));
  frame.pointAt(loop.test);
  carried.finish([test, body], next, (keep) => {
    builder.within(test, () => builder.op(scf.Condition, [condition.value, ...test.args]));
    builder.within(body, () => builder.op(scf.Yield, keep(next)));
    return builder.op(scf.While, keep(carried.initial), {}, typesOf(body.args), [test, body]).results;
  });
}
