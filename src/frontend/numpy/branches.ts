/** Decisions at run time inside `forall`. Outside it, a decision must be known when the function is traced. */
import { Block, scf, typesOf, type Value } from "../../ir/index.js";
import { deeper } from "../python/budget.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { fail, isTruthy, known, type PyValue } from "../python/values.js";
import type { ExpressionOf } from "../syntax/ast.js";
import { bool } from "./dtypes.js";
import { formOf, join, pack, Unavailable, unpack } from "./forms.js";
import { NdArray } from "./ndarray.js";
import { applyUnary, truthOf } from "./operators.js";
import { compareAtRunTime } from "./stand-ins.js";
import { Trace } from "./trace.js";

export type Condition = boolean | NdArray;

export function toCondition(value: PyValue): Condition {
  if (!(value instanceof NdArray)) return isTruthy(known(value));
  const truth = truthOf(value);
  return value.trace.loop && truth.known === undefined ? truth : truth.truth();
}

/** Traces `ifTrue` or `ifFalse`, or both if it must, and leaves in `frame` the variables that they assign. */
export function branch(
  condition: Condition,
  frame: Frame,
  ifTrue: (arm: Frame) => void,
  ifFalse: (arm: Frame) => void,
): void {
  if (typeof condition === "boolean") {
    (condition ? ifTrue : ifFalse)(frame);
    return;
  }
  const { trace } = condition;
  const { builder, ranges } = trace;
  const { location } = builder;
  const test = condition.read();
  const arms = [ifTrue, ifFalse].map((run, index) => {
    const [block, inner] = [new Block(), frame.nested()];
    const forms = ranges.assuming(ranges.factsOf(test, index === 0), () => {
      builder.within(block, () => deeper(() => run(inner)));
      return new Map([...inner.variables.own].map(([name, value]) => [name, formOf(trace, value)]));
    });
    return { block, variables: inner.variables, forms };
  });
  builder.location = location;

  const merged = [...new Set(arms.flatMap(({ forms }) => [...forms.keys()]))].flatMap((name) => {
    const values = arms.map(({ variables }) => readable(variables.local(name)));
    const [first, second] = values;
    const shortcut =
      first === second
        ? first
        : first === true && second === false
          ? condition
          : first === false && second === true
            ? applyUnary("not", condition)
            : undefined;
    if (shortcut !== undefined) frame.variables.own.set(name, shortcut);
    if (shortcut !== undefined || first === second) return [];
    const [a, b] = values.map((value, index) =>
      value === undefined ? value : (arms[index].forms.get(name) ?? formOf(trace, value)),
    );
    return [{ name, values, form: join(trace, a, b) }];
  });
  for (const [index, { block }] of arms.entries()) {
    const yields = (): Value[] => merged.flatMap(({ form, values }) => pack(trace, form, values[index]));
    builder.within(block, () => builder.op(scf.Yield, yields()));
  }
  const blocks = arms.map(({ block }) => block);
  const results = [...builder.op(scf.If, [test], {}, typesOf(blocks[0].terminator.operands), blocks).results];
  for (const { name, form } of merged) frame.variables.own.set(name, unpack(trace, form, results, name));
}

/** A variable that `forall` hides from its body counts as one with no value yet. */
export function readable(value: PyValue | undefined): PyValue | undefined {
  return value instanceof Unavailable && value.help ? undefined : value;
}

const CHOICE = "#choice";

/** The value of one of two expressions, of which only the chosen one is run. */
export function choose(
  condition: Condition,
  frame: Frame,
  ifTrue: (arm: Frame) => PyValue,
  ifFalse: (arm: Frame) => PyValue,
): PyValue {
  if (typeof condition === "boolean") return (condition ? ifTrue : ifFalse)(frame);
  const [first, second] = [ifTrue, ifFalse].map(
    (side) => (arm: Frame) => void arm.variables.own.set(CHOICE, side(arm)),
  );
  branch(condition, frame, first, second);
  const value = frame.variables.own.get(CHOICE) ?? null;
  frame.variables.own.delete(CHOICE);
  return value instanceof Unavailable ? fail(`this expression has no value: ${value.description}`) : value;
}

/** `first and rest`, where `goesOn` is true, or `first or rest`. What both sides say of ranges holds for the whole. */
export function shortCircuit(first: PyValue, goesOn: boolean, frame: Frame, rest: (arm: Frame) => PyValue): PyValue {
  const condition = toCondition(first);
  if (typeof condition === "boolean") return condition === goesOn ? rest(frame) : first;
  const { ranges } = Trace.of(frame);
  const factsOf = (value: PyValue) => (isBool(value) ? ranges.factsOf(value.read(), goesOn) : []);
  const facts = [...factsOf(condition)];
  const more = (arm: Frame): PyValue => {
    const value = rest(arm);
    facts.push(...factsOf(value));
    return value;
  };
  const enough = (): PyValue => (isBool(first) ? !goesOn : first);
  const whole = goesOn ? choose(condition, frame, more, enough) : choose(condition, frame, enough, more);
  if (isBool(whole) && whole !== condition) ranges.imply(whole.read(), goesOn ? facts : [], goesOn ? [] : facts);
  return whole;
}

const isBool = (value: PyValue): value is NdArray =>
  value instanceof NdArray && value.dtype === bool && value.role !== "array";

export function evaluateLogical({ operator, operands }: ExpressionOf<"logical">, frame: Frame): PyValue {
  const from = (index: number, inner: Frame): PyValue => {
    const value = evaluate(operands[index], inner);
    return index + 1 === operands.length
      ? value
      : shortCircuit(value, operator === "and", inner, (arm) => deeper(() => from(index + 1, arm)));
  };
  return from(0, frame);
}

export function evaluateComparison(node: ExpressionOf<"compare">, frame: Frame): PyValue {
  const from = (index: number, left: PyValue, inner: Frame): PyValue => {
    const right = evaluate(node.operands[index + 1], inner);
    inner.pointAt(node);
    const value = compareAtRunTime(node.operators[index], left, right, inner);
    return index + 1 === node.operators.length
      ? value
      : shortCircuit(value, true, inner, (arm) => deeper(() => from(index + 1, right, arm)));
  };
  return from(0, evaluate(node.operands[0], frame), frame);
}
