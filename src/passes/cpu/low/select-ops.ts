/**
 * Brings ops into the forms that WebAssembly has instructions for. What SIMD lacks is done lane by lane.
 *   before:  %m = arith.select (arith.cmpf olt, %a, %b), %b, %a;  %s = arith.shli %x, %y : vector<4xi32>
 *   after:   %m = cpu.pmax %a, %b;  %s = vector.from_elements (arith.shli %x0, %y0), ...
 */

import {
  applyPatterns,
  arith,
  type Builder,
  cpu,
  definePass,
  definePattern,
  elementOf,
  f64,
  i1,
  i32,
  i64,
  intType,
  isConstant,
  isPowerOfTwo,
  math,
  numberOf,
  type Op,
  type OpDef,
  type Value,
  vector,
  vectorType,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
import { DIVISIONS, LANES } from "../machine.js";
import { EACH_LANE, lanesOf } from "../vector/memory.js";

const isVector = ({ type }: Value): boolean => type.kind === "vector";
const isBool = ({ type }: Value): boolean => elementOf(type) === i1;

const SIGNED_CASTS: readonly OpDef[] = [arith.ExtSI, arith.SIToFP];
const ON_BOOLS: readonly OpDef[] = [arith.AndI, arith.OrI, arith.XOrI, arith.Select];

/** A bool has no arithmetic but logic. Anything else is done on i32. */
const widenBools = definePattern({
  root: "elementwise",
  rewrite(op, builder) {
    const { def, operands, attrs, result } = op;
    const isComparison = op.is(arith.CmpI) || op.is(arith.CmpF);
    if (ON_BOOLS.includes(def) || !(isBool(operands[0]) || (isBool(result) && !isComparison))) return undefined;
    if (def.result && isBool(operands[0])) {
      return builder.select(operands[0], builder.constant(SIGNED_CASTS.includes(def) ? -1 : 1, result.type), 0);
    }
    const lowestBit = (value: Value): Value => builder.compare("ne", builder.and(value, 1), 0);
    if (def.result) return lowestBit(op.is(arith.TruncI) ? operands[0] : builder.cast(def, operands[0], i32));
    const isSigned = def.name.endsWith("si") || String(attrs.predicate).startsWith("s");
    const wide = builder.value(
      def,
      operands.map((operand) => builder.cast(isSigned ? arith.ExtSI : arith.ExtUI, operand, i32)),
      attrs,
    );
    return isComparison ? wide : lowestBit(wide);
  },
});

type Comparison = (builder: Builder, a: Value, b: Value) => Value;

const negation =
  (opposite: arith.FloatPredicate): Comparison =>
  (builder, a, b) =>
    builder.not(builder.compare(opposite, a, b));

const MISSING_COMPARISONS: Readonly<Partial<Record<arith.FloatPredicate, Comparison>>> = {
  one: (builder, a, b) => builder.or(builder.compare("olt", a, b), builder.compare("ogt", a, b)),
  ord: (builder, a, b) => builder.and(builder.compare("oeq", a, a), builder.compare("oeq", b, b)),
  uno: (builder, a, b) => builder.or(builder.compare("une", a, a), builder.compare("une", b, b)),
  ueq: negation("one"),
  ult: negation("oge"),
  ule: negation("ogt"),
  ugt: negation("ole"),
  uge: negation("olt"),
};

const composeFloatComparison = definePattern({
  root: arith.CmpF,
  rewrite: ({ operands: [a, b], attrs }, builder) => MISSING_COMPARISONS[attrs.predicate]?.(builder, a, b),
});

/** Vectors of i64 compare only as signed. Flipping the sign bits turns one order into the other. */
const signWideComparison = definePattern({
  root: arith.CmpI,
  rewrite({ operands, attrs: { predicate } }, builder) {
    if (!isVector(operands[0]) || elementOf(operands[0].type) !== i64 || !predicate.startsWith("u")) return undefined;
    const [a, b] = operands.map((operand) => builder.binary(arith.XOrI, operand, 1n << 63n));
    return builder.compare(predicate.replace("u", "s") as arith.IntPredicate, a, b);
  },
});

const pickExtreme = definePattern({
  root: arith.Select,
  rewrite({ operands: [condition, ifTrue, ifFalse] }, builder) {
    const comparison = isVector(condition) ? condition.definedBy(arith.CmpF) : undefined;
    if (!comparison || !["olt", "ogt"].includes(comparison.attrs.predicate)) return undefined;
    const [less, greater] =
      comparison.attrs.predicate === "olt" ? comparison.operands : comparison.operands.toReversed();
    if (ifTrue === greater && ifFalse === less) return builder.value(cpu.PMax, [ifFalse, ifTrue]);
    return ifTrue === less && ifFalse === greater ? builder.value(cpu.PMin, [ifFalse, ifTrue]) : undefined;
  },
});

const maskWithZero = definePattern({
  root: arith.Select,
  rewrite({ named: { condition, ifTrue, ifFalse } }, builder) {
    if (!isVector(condition) || isBool(ifTrue)) return undefined;
    if (isConstant(ifFalse, 0)) return builder.value(cpu.Mask, [ifTrue, condition]);
    return isConstant(ifTrue, 0) ? builder.value(cpu.Mask, [ifFalse, condition], { inverted: true }) : undefined;
  },
});

const negateInFma = definePattern({
  root: math.Fma,
  rewrite({ operands: [factor, ...others] }, builder) {
    const negation = isVector(factor) ? factor.definedBy(arith.NegF) : undefined;
    return negation && builder.value(cpu.NegatedFma, [negation.source, ...others]);
  },
});

/** Engines rebuild the sign mask of `abs` and `neg` each time, in two more instructions. */
const maskSign = definePattern({
  root: [math.AbsF, arith.NegF],
  rewrite({ def, source, result }, builder) {
    const isFactor = (user: Op): boolean => def === arith.NegF && user.is(math.Fma) && user.source === result;
    if (!isVector(source) || [...result.users].some(isFactor)) return undefined;
    const element = elementOf(source.type);
    const [bits, sign] = [builder.cast(arith.Bitcast, source, intType(element.bits)), 1n << BigInt(element.bits - 1)];
    const masked = def === arith.NegF ? builder.binary(arith.XOrI, bits, sign) : builder.and(bits, sign - 1n);
    return builder.cast(arith.Bitcast, masked, element);
  },
});

const SHIFTS = new Map<OpDef, "shl" | "shr_s" | "shr_u">([
  [arith.ShLI, "shl"],
  [arith.ShRSI, "shr_s"],
  [arith.ShRUI, "shr_u"],
]);

const shiftWhole = definePattern({
  root: [...SHIFTS.keys()],
  rewrite({ def, operands: [source, count] }, builder) {
    const kind = SHIFTS.get(def);
    if (!kind || !isVector(source) || !isUniform(count)) return undefined;
    return builder.value(cpu.Shift, [source, builder.cast(arith.TruncI, uniformLane(count, builder), i32)], { kind });
  },
});

/** A narrow load is extended with its sign by a shift to the top of the lane and back, or by the load itself. */
const loadSigned = definePattern({
  root: cpu.Shift,
  rewrite({ operands: [atTop, back], attrs: { kind } }) {
    const up = atTop.definedBy(cpu.Shift);
    const load = up?.named.source.definedBy(cpu.Load);
    if (!load || load.attrs.high || up?.attrs.kind !== "shl" || kind !== "shr_s" || load.result.users.size > 1)
      return undefined;
    const spare = 32 - 8 * load.attrs.bytes;
    if (spare <= 0 || numberOf(up.named.count) !== spare || numberOf(back) !== spare) return undefined;
    load.attrs = { ...load.attrs, signed: true };
    return load.result;
  },
});

/** A narrow load has zeros above it already. */
const dropLoadMask = definePattern({
  root: arith.AndI,
  rewrite({ named: { lhs, rhs } }) {
    const { bytes = 0, signed, high } = lhs.definedBy(cpu.Load)?.attrs ?? {};
    return bytes > 0 && !signed && !high && numberOf(rhs) === 2 ** (8 * bytes) - 1 ? lhs : undefined;
  },
});

/** A 16-bit float is widened at the top of a lane, and a load can put it there. */
const loadHigh = definePattern({
  root: cpu.Shift,
  rewrite({ named: { source, count }, attrs: { kind }, result }) {
    const load = source.definedBy(cpu.Load) ?? source.definedBy(cpu.Gather);
    if (load?.attrs.bytes !== 2 || kind !== "shl" || numberOf(count) !== 16 || source.users.size > 1) return undefined;
    // Where the sign is wanted, the load gives that instead.
    if (
      source.definedBy(cpu.Load)?.attrs.signed ||
      load.attrs.high ||
      [...result.users].some((user) => user.is(arith.ShRSI))
    )
      return undefined;
    load.attrs = { ...load.attrs, high: true };
    return source;
  },
});

const storeHigh = definePattern({
  root: cpu.Store,
  rewrite({ named: { value, address }, attrs }, builder) {
    const down = attrs.bytes === 2 && !attrs.high ? value.definedBy(cpu.Shift) : undefined;
    if (!down || down.attrs.kind === "shl" || numberOf(down.named.count) !== 16) return undefined;
    return builder.op(cpu.Store, [down.named.source, address], { ...attrs, high: true }).results;
  },
});

const multiplyByShifting = definePattern({
  root: arith.MulI,
  rewrite({ operands: [source, factor] }, builder) {
    const constant = numberOf(factor) ?? 0;
    const isExact = isVector(source) && Number.isSafeInteger(constant) && isPowerOfTwo(constant);
    return isExact ? builder.binary(arith.ShLI, source, Math.log2(constant)) : undefined;
  },
});

/** The parts of a sum that serves nothing else, if just one of them is the same in all lanes. */
function offsetSum(sum: Value): { varying: Value; offset: Value } | undefined {
  const terms = (isVector(sum) && sum.users.size === 1 && sum.definedBy(arith.AddI)?.operands) || [];
  const [offset, varying] = [terms.find(isUniform), terms.find((term) => !isUniform(term))];
  return offset && varying && !varying.definedBy(arith.Constant) ? { varying, offset } : undefined;
}

/** Brings together the terms of a sum or an equation that are the same in all lanes, which can then leave the loop. */
const collectOffsets = definePattern({
  root: [arith.AddI, arith.CmpI],
  rewrite(op, builder) {
    const side = op.operands.findIndex((operand) => offsetSum(operand));
    const [sum, other] = [side < 0 ? undefined : offsetSum(op.operands[side]), op.operands[1 - side]];
    if (!sum || other === op.operands[side]) return undefined;
    const { varying, offset } = sum;
    if (op.is(arith.CmpI)) {
      const { predicate } = op.attrs;
      const isEquation = isUniform(other) && (predicate === "eq" || predicate === "ne");
      return isEquation ? builder.compare(predicate, varying, builder.sub(other, offset)) : undefined;
    }
    if (!isUniform(other)) return builder.add(builder.add(varying, other), offset);
    const [first, second] = [offset, other].map((term) => uniformLane(term, builder));
    return builder.add(varying, builder.splat(builder.add(first, second), varying.type));
  },
});

const multiplyByOne = definePattern({
  root: arith.MulF,
  rewrite: ({ operands: [lhs, rhs] }) => (numberOf(rhs) === 1 ? lhs : undefined),
});

/** The only divisors whose reciprocal is exact. The range keeps it a normal number. */
const divideByPowerOfTwo = definePattern({
  root: arith.DivF,
  rewrite({ operands: [dividend, divisor] }, builder) {
    const constant = numberOf(divisor) ?? 0;
    const exponent = Math.round(Math.log2(Math.abs(constant)));
    const isExact = Math.abs(exponent) <= 126 && 2 ** exponent === Math.abs(constant);
    return isExact ? builder.mul(dividend, 1 / constant) : undefined;
  },
});

/** Only vectors can fuse. A tile may be a vector in one nest and a scalar in another, and must round alike in both. */
const fuseInVector = definePattern({
  root: math.Fma,
  rewrite({ operands, result }, builder) {
    if (isVector(result)) return undefined;
    const spread = operands.map((operand) => builder.splat(operand, vectorType(LANES, elementOf(result.type))));
    return builder.value(vector.Extract, [builder.value(math.Fma, spread)], { lane: 0 });
  },
});

/** The lanes of a ramp are cheaper to compute than to extract. */
function scalarsOf(builder: Builder, value: Value): Value[] {
  const [first, rises] = value.definedBy(arith.AddI)?.operands ?? [];
  if (!first || !isUniform(first) || !rises.definedBy(arith.Constant)) return lanesOf(builder, value);
  return lanesOf(builder, rises).map((rise) => builder.add(uniformLane(first, builder), rise));
}

function laneByLane(op: Op, builder: Builder): Value | undefined {
  if (!isVector(op.result)) return undefined;
  const operands = op.operands.map((operand) => scalarsOf(builder, operand));
  const element = elementOf(op.result.type);
  const results = EACH_LANE.map((lane) =>
    builder.value(
      op.def,
      operands.map((lanes) => lanes[lane]),
      op.attrs,
      element,
    ),
  );
  return builder.value(vector.FromElements, results);
}

/** Larger than any rounding error, and too small to lift a quotient of 32-bit integers to the next whole number. */
const NUDGED_ONE = 1 + 2 ** -40;
/** Added to a whole f64, it leaves that number in the low bits. */
const LOW_BITS_ANCHOR = 1.5 * 2 ** 52;

/** SIMD divides only floats. The reciprocal of a divisor that does not change then leaves the loop. */
const divideInF64 = definePattern({
  root: DIVISIONS,
  rewrite({ def, operands: [dividend, divisor] }, builder) {
    if (!isVector(dividend) || elementOf(dividend.type) !== i32) return undefined;
    const toFloat = def === arith.DivSI || def === arith.RemSI ? arith.SIToFP : arith.UIToFP;
    const [x, y] = [dividend, divisor].map((operand) => builder.cast(toFloat, operand, f64));
    const whole = builder.value(math.Trunc, [builder.mul(x, builder.binary(arith.DivF, NUDGED_ONE, y))]);
    const bits = builder.cast(arith.Bitcast, builder.add(whole, LOW_BITS_ANCHOR), i64);
    const quotient = builder.cast(arith.TruncI, bits, i32);
    return def === arith.DivSI || def === arith.DivUI
      ? quotient
      : builder.sub(dividend, builder.mul(quotient, divisor));
  },
});

const scalarize = definePattern({
  root: [...DIVISIONS, ...SHIFTS.keys()],
  rewrite: laneByLane,
});

const scalarizeWideConversion = definePattern({
  root: [arith.SIToFP, arith.UIToFP, arith.FPToSI, arith.FPToUI],
  rewrite: (op, builder) =>
    [op.named.source, op.result].some(({ type }) => elementOf(type) === i64) ? laneByLane(op, builder) : undefined,
});

const PATTERNS = [
  widenBools,
  composeFloatComparison,
  signWideComparison,
  pickExtreme,
  maskWithZero,
  negateInFma,
  maskSign,
  shiftWhole,
  loadSigned,
  dropLoadMask,
  loadHigh,
  storeHigh,
  collectOffsets,
  multiplyByShifting,
  divideByPowerOfTwo,
  multiplyByOne,
  fuseInVector,
  divideInF64,
  scalarize,
  scalarizeWideConversion,
];

export const selectOps = definePass("cpu-select-ops", "Rewrites ops into those that WebAssembly has.", ({ body }) => {
  applyPatterns(body, PATTERNS);
});
