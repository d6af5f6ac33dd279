/** Branches on run-time conditions: both arms are lowered, and what they leave different becomes a result of `scf.if`. */
import { Block, elementCount, named, scf, tt, typesOf, type Value } from "../../ir/index.js";
import { deeper } from "../python/budget.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { OutOfScope } from "../python/names.js";
import { fail, isTruthy, type PyValue } from "../python/values.js";
import type { ExpressionOf } from "../syntax/ast.js";
import type { Return } from "./body.js";
import { cast } from "./casts.js";
import { int1 } from "./data-types.js";
import { reshape } from "./shapes.js";
import { mapTiles, tilesIn, toRuntime, typeText } from "./structure.js";
import { constantTile, type Tile } from "./tile.js";

export function toCondition(tile: Tile): Tile {
  if (elementCount(tile.shape) > 1) {
    fail(`a condition must be a single value, but this is ${tile.description}`, "choose lane by lane with tl.where");
  }
  return cast(reshape(tile, []), int1);
}

interface Arm {
  readonly block: Block;
  readonly frame: Frame;
  readonly ending: Return | undefined;
  readonly yields: Value[];
}

/** Lowers the arms for a true and a false condition, and updates the variables of `frame`. */
export function branch(
  condition: Tile,
  lowerArms: readonly ((arm: Frame) => Return | undefined)[],
  frame: Frame,
  result = "the returned value",
): Return | undefined {
  const { builder } = condition;
  const { location } = builder;
  const arms = lowerArms.map((lowerArm): Arm => {
    const [block, inner] = [new Block(), frame.nested()];
    return { block, frame: inner, ending: builder.within(block, () => deeper(() => lowerArm(inner))), yields: [] };
  });
  builder.location = location;
  const merger = new Merger(condition, arms);
  const variables = mergeVariables(merger, frame);
  const ending = mergeEndings(merger, result);
  merger.finish();
  for (const [name, value] of variables) frame.variables.own.set(name, value());
  return ending?.();
}

/** A merged value, which can be had once the `scf.if` exists. */
type Merged<Result = PyValue> = () => Result;

class Merger {
  private results: readonly Value[] = [];

  constructor(
    readonly condition: Tile,
    readonly arms: readonly Arm[],
  ) {}

  /** Makes one value of one from each arm. An arm whose value is undefined gives one that nobody will look at. */
  merge(subject: string, given: readonly (PyValue | undefined)[], name?: string): Merged {
    const present = given.filter((value) => value !== undefined);
    const alike = present.every((value) => typeText(value) === typeText(present[0]));
    const values = given.map((value, i) =>
      this.inArm(i, (frame) => {
        if (value === undefined) return mapTiles(present[0], placeholder);
        return alike ? value : toRuntime(value, frame, "assignment");
      }),
    );
    const [first, second] = values.map(typeText);
    if (first !== second) {
      const help = "give it one type and shape in both, with .to(...), tl.zeros or tl.full";
      fail(`${subject} is ${first} if the condition holds, but ${second} if it does not`, help);
    }
    const [ifTrue, ifFalse] = values.map(tilesIn);
    const slots = ifTrue.map(({ value }, i) => {
      if (value === ifFalse[i].value) return undefined;
      this.arms[1].yields.push(ifFalse[i].value);
      return this.arms[0].yields.push(value) - 1;
    });
    return () => {
      let next = 0;
      return mapTiles(values[0], (tile) => {
        const slot = slots[next++];
        return slot === undefined ? tile : tile.with(named(name, this.results[slot]));
      });
    };
  }

  inArm<Result>(index: number, build: (frame: Frame) => Result): Result {
    const { block, frame } = this.arms[index];
    return this.condition.builder.within(block, () => build(frame));
  }

  finish(): void {
    const { builder, value } = this.condition;
    for (const { block, yields } of this.arms) builder.within(block, () => builder.op(scf.Yield, yields));
    const blocks = this.arms.map(({ block }) => block);
    this.results = builder.op(scf.If, [value], {}, typesOf(this.arms[0].yields), blocks).results;
  }
}

function placeholder(like: Tile): Tile {
  const {
    builder,
    value: { type },
  } = like;
  return like.with(
    like.dtype.kind === "pointer" ? builder.op(tt.Poison, [], {}, [type]).result : builder.constant(0, type),
  );
}

const hasReturned = ({ ending }: Arm): boolean => ending !== undefined && !ending.when;

function mergeVariables(merger: Merger, outer: Frame): [string, Merged][] {
  const { arms } = merger;
  const live = arms.filter((arm) => !hasReturned(arm));
  const names = new Set(live.flatMap(({ frame }) => [...frame.variables.own.keys()]));
  return [...names].map((name) => {
    const values = live.map(({ frame }) => frame.variables.local(name));
    const gone = values.find((value) => value instanceof OutOfScope);
    const present = values.filter((value) => value !== undefined);
    const differInConstants =
      present.every((value) => tilesIn(value).length === 0) && new Set(present.map(typeText)).size > 1;
    if (gone || present.length < live.length || differInConstants) {
      return [name, () => new OutOfScope(gone?.description ?? "in one arm of an `if` on a run-time value")];
    }
    // An arm that has returned keeps the old value if it can, since a made-up pointer would belong to no array.
    const before = outer.variables.local(name);
    const spare = before !== undefined && typeText(before) === typeText(present[0]) ? before : undefined;
    return [
      name,
      merger.merge(
        `'${name}'`,
        arms.map((arm) => (hasReturned(arm) ? spare : arm.frame.variables.local(name))),
        name,
      ),
    ];
  });
}

function mergeEndings(merger: Merger, result: string): Merged<Return> | undefined {
  const { arms, condition } = merger;
  if (arms.every(({ ending }) => !ending)) return undefined;
  const values = arms.map(({ ending }) => ending?.value);
  const value = values.some((given) => given !== undefined) ? merger.merge(result, values) : undefined;
  if (arms.every(hasReturned)) return () => ({ value: value?.() });
  const flags = arms.map(
    ({ ending }, i) => ending?.when ?? merger.inArm(i, () => constantTile(condition.builder, ending !== undefined)),
  );
  const when = merger.merge("the condition", flags, "returned");
  return () => ({ value: value?.(), when: when() as Tile });
}

/** `a if test else b`, of which only the chosen side is run. */
export function chooseAtRuntime(test: Tile, node: ExpressionOf<"conditional">, frame: Frame): PyValue {
  if (test.constant !== undefined) return evaluate(isTruthy(test.constant) ? node.ifTrue : node.ifFalse, frame);
  const arms = [node.ifTrue, node.ifFalse].map(
    (side) =>
      (arm: Frame): Return => ({ value: toRuntime(evaluate(side, arm), arm, "assignment") }),
  );
  return branch(toCondition(test), arms, frame, "this expression")?.value ?? null;
}
