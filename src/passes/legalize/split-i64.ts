/**
 * Turns each i64 into a pair of i32, for a target that has neither i64 nor f64.
 *   before:  %s = arith.addi %a, %b : i64
 *   after:   %s = arith.addi %a, %b : i32
 *            %s_1 = %a_1 + %b_1 + (%s <u %a)
 * A high word that nothing reads is dropped with all that led to it.
 */
import {
  arith,
  Builder,
  definePass,
  elementOf,
  i32,
  i64,
  type Lane,
  math,
  named,
  type Op,
  type OpOf,
  type Pass,
  scf,
  tt,
  type Value,
  vector,
  withElement,
} from "../../ir/index.js";
import { convertTypes, type Parts, type Rule, rulesByOp } from "./convert-types.js";
import { Expr } from "./expr.js";
import { mulHighU } from "./math/integer.js";
import type { Pair } from "./pair.js";
import * as pair from "./pair.js";

function onPairs(compute: (a: Pair, b: Pair, op: Op) => Parts): Rule {
  return (op, [a, b]) => compute(a as Pair, b as Pair, op);
}

/** An op that never mixes the two words is applied to each. */
const wordByWord: Rule = (op, operands, scope) =>
  [0, 1].map((word) => {
    const inputs = operands.map((parts) => parts[word].value);
    return new Expr(scope, scope.builder.value(op.def, inputs, op.attrs, withElement(op.result.type, i32)));
  });

const constant: Rule = (op, _, scope) =>
  [0n, 32n].map((shift) => {
    const { value } = (op as OpOf<typeof arith.Constant>).attrs;
    const word = (lane: Lane): bigint => BigInt(lane) >> shift;
    const lanes = typeof value === "object" ? value.map(word) : word(value);
    return new Expr(scope, scope.builder.constant(lanes, withElement(op.result.type, i32)));
  });

const choosing = (predicate: arith.IntPredicate): Rule =>
  onPairs((a, b) => pair.select(pair.compare(predicate, a, b), a, b));

const RULES = rulesByOp([
  [[arith.Constant], constant],
  [[arith.AndI, arith.OrI, arith.XOrI], wordByWord],
  [[vector.Splat, vector.FromElements, vector.Extract, vector.Insert, vector.Shuffle], wordByWord],
  [[arith.AddI], onPairs(pair.add)],
  [[arith.SubI], onPairs(pair.sub)],
  [[arith.MulI], onPairs(pair.mul)],
  [[arith.DivSI], onPairs((a, b) => pair.divide(a, b, { reads: "signed", gives: "quotient" }))],
  [[arith.DivUI], onPairs((a, b) => pair.divide(a, b, { reads: "unsigned", gives: "quotient" }))],
  [[arith.RemSI], onPairs((a, b) => pair.divide(a, b, { reads: "signed", gives: "remainder" }))],
  [[arith.RemUI], onPairs((a, b) => pair.divide(a, b, { reads: "unsigned", gives: "remainder" }))],
  [[arith.ShLI], onPairs((a, [count]) => pair.shiftLeft(a, count))],
  [[arith.ShRSI], onPairs((a, [count]) => pair.shiftRight(a, count, "signed"))],
  [[arith.ShRUI], onPairs((a, [count]) => pair.shiftRight(a, count, "unsigned"))],
  [[arith.MinSI], choosing("slt")],
  [[arith.MaxSI], choosing("sgt")],
  [[arith.MinUI], choosing("ult")],
  [[arith.MaxUI], choosing("ugt")],
  [[math.AbsI], onPairs(pair.abs)],
  [[arith.CmpI], onPairs((a, b, op) => [pair.compare(op.attrs.predicate as arith.IntPredicate, a, b)])],
  [[arith.Select], (_, [[condition], a, b]) => pair.select(condition, a as Pair, b as Pair)],
  [[arith.ExtSI], (_, [[x]]) => pair.signExtend(x.resize(i32))],
  [[arith.ExtUI], (_, [[x]]) => pair.zeroExtend(x.resizeU(i32))],
  [[arith.TruncI], (op, [[low]]) => [low.resize(elementOf(op.result.type))]],
  [[arith.SIToFP], onPairs((a) => [pair.signedToFloat(a)])],
  [[arith.UIToFP], onPairs((a) => [pair.unsignedToFloat(a)])],
  [[arith.FPToSI], (_, [[x]]) => pair.floatToSigned(x)],
  [[arith.FPToUI], (_, [[x]]) => pair.floatToUnsigned(x)],
]);

const LONGEST_LEG = 2 ** 30;

/** The counter of an `scf.for` is one value, so a loop that counts in i64 goes in legs that i32 can count. */
function countInLegs(loop: Op): void {
  const [start, end, step, ...initial] = loop.operands;
  const [body] = loop.regions;
  const builder = Builder.before(loop);
  const withinLeg = (length: Value): Value =>
    builder.cast(arith.TruncI, builder.select(builder.compare("ult", length, LONGEST_LEG), length, LONGEST_LEG), i32);
  const leg = ([first, ...given]: Value[]): Value[] => {
    const counterAt = (offset: Value): Value => builder.add(first, builder.cast(arith.ExtUI, offset, i64));
    const trip = (offset: Value, [, ...carried]: Value[]): Value[] => {
      const args = [counterAt(offset), ...carried];
      const { terminator } = body;
      for (const op of body.ops.slice(0, -1)) builder.block.insert(op);
      for (const [index, arg] of body.args.entries()) arg.replaceUses(named(arg.name, args[index]));
      return [offset, ...terminator.operands];
    };
    const bounds = [0, withinLeg(builder.sub(end, first)), withinLeg(step)] as const;
    const [offset, ...results] = builder.forLoop(bounds, [builder.int(0), ...given], trip);
    const last = counterAt(offset);
    return [builder.hasNextTrip(last, end, step), builder.add(last, step), ...results];
  };
  const [, ...results] = builder.whileLoop(
    [builder.compare("slt", start, end), start, ...initial],
    (state) => state,
    leg,
  );
  loop.replaceWith(results);
}

/** In terms of other i64 ops, whose zero words fold away once they are split. */
function expandMulHigh(op: Op): void {
  const scope = { builder: Builder.before(op), looseFloats: false };
  const [a, b] = op.operands.map((operand) => new Expr(scope, operand));
  op.replaceWith([mulHighU(a, b).value]);
}

export const splitI64: Pass = definePass("split-i64", "Turns each i64 into a pair of i32.", (module) => {
  for (const op of module.body.walk()) {
    if (op.is(scf.For) && op.named.start.type === i64) countInLegs(op);
    else if (op.is(tt.MulHiUI) && elementOf(op.result.type) === i64) expandMulHigh(op);
  }
  convertTypes(module, {
    partsOf: (element) => (element === i64 ? [i32, i32] : undefined),
    ruleFor: (op) => RULES.get(op.def),
  });
});
