/**
 * Keeps i8 and i16 values in the low bits of an i32. The upper bits may hold anything, so sums, products and bitwise
 * ops cost nothing extra, and only the ops that would see those bits extend their operands.
 *   before:  %s = arith.addi %a, %b : i8
 *            %q = arith.shrui %s, %c1 : i8
 *   after:   %s = arith.addi %a, %b : i32
 *            %q = arith.shrui (%s & 255), %c1 : i32
 */
import {
  arith,
  definePass,
  definePattern,
  elementOf,
  i32,
  math,
  numberOf,
  type Op,
  type OpOf,
  type Pass,
  type ScalarType,
  scf,
  type Type,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { convertTypes, type Rule, rulesByOp } from "./convert-types.js";
import { Expr, valuesOf } from "./expr.js";

function isNarrow(element: ScalarType): boolean {
  return element.kind === "int" && (element.bits === 8 || element.bits === 16);
}

const widened = (type: Type): Type => (isNarrow(elementOf(type)) ? withElement(type, i32) : type);

/** Gives an operand that was `bits` wide the upper bits that an op needs. */
type Extension = (x: Expr, bits: number) => Expr;

const asItIs: Extension = (x) => x;
const zeroExtended: Extension = (x, bits) => x.and(2 ** bits - 1);
const signExtended: Extension = (x, bits) => x.shl(32 - bits).shr(32 - bits);

/** The last extension serves for any further operands. */
function extendedOperands(op: Op, operands: readonly Expr[], extensions: readonly Extension[]): Expr[] {
  return operands.map((operand, index) => {
    const element = elementOf(op.operands[index].type);
    return isNarrow(element) ? extensions[Math.min(index, extensions.length - 1)](operand, element.bits) : operand;
  });
}

/** The same op in i32. */
function extending(...extensions: Extension[]): Rule {
  return (op, operands, scope) => {
    const inputs = valuesOf(extendedOperands(op, operands.flat(), extensions));
    return [new Expr(scope, scope.builder.value(op.def, inputs, op.attrs, widened(op.result.type)))];
  };
}

/** An integer cast, which may have nothing left to do once its operand is extended. */
function resizing(extension: Extension): Rule {
  return (op, operands) => {
    const [source] = extendedOperands(op, operands.flat(), [extension]);
    return [source.cast(op.def, elementOf(widened(op.result.type)))];
  };
}

const compare: Rule = (op, ...rest) =>
  extending(String(op.attrs.predicate).startsWith("s") ? signExtended : zeroExtended)(op, ...rest);

const mulHigh: Rule = (op, operands) => {
  const [a, b] = extendedOperands(op, operands.flat(), [zeroExtended]);
  return [a.mul(b).shrU(elementOf(op.result.type).bits)];
};

const constant: Rule = (op, _, scope) => {
  const { value } = (op as OpOf<typeof arith.Constant>).attrs;
  return [new Expr(scope, scope.builder.constant(value, widened(op.result.type)))];
};

/** The bounds of a loop are compared as signed integers. */
const loop: Rule = (op, operands, scope) => {
  const bounds = extendedOperands(op, operands.slice(0, 3).flat(), [signExtended]);
  const inputs = [...bounds, ...operands.slice(3).flat()];
  const { results } = scope.builder.op(scf.For, valuesOf(inputs), op.attrs, undefined, op.regions);
  return results.map((result) => new Expr(scope, result));
};

const RULES = rulesByOp([
  [[arith.Constant], constant],
  [[arith.ShLI], extending(asItIs, zeroExtended)],
  [[arith.ShRSI], extending(signExtended, zeroExtended)],
  [[arith.DivSI, arith.RemSI, arith.MinSI, arith.MaxSI, arith.SIToFP, math.AbsI], extending(signExtended)],
  [[arith.DivUI, arith.RemUI, arith.MinUI, arith.MaxUI, arith.UIToFP, arith.ShRUI], extending(zeroExtended)],
  [[arith.CmpI], compare],
  [[arith.ExtSI], resizing(signExtended)],
  [[arith.ExtUI], resizing(zeroExtended)],
  [[arith.TruncI], resizing(asItIs)],
  [[tt.MulHiUI], mulHigh],
  [[scf.For], loop],
]);

/** The bits that may be set in an i32, as far as the op that computes it shows. */
function possibleBits({ op }: Value): number {
  const rhs = numberOf(op?.operands[1]);
  if (rhs === undefined) return -1;
  return op?.is(arith.AndI) ? rhs : op?.is(arith.ShRUI) ? -1 >>> rhs : -1;
}

/** `x & mask` is x if the mask clears nothing. */
const dropIdleMask = definePattern({
  root: arith.AndI,
  rewrite({ operands: [x, mask] }) {
    const kept = numberOf(mask);
    return kept !== undefined && elementOf(x.type) === i32 && (possibleBits(x) & ~kept) === 0 ? x : undefined;
  },
});

/** An extension is not needed by a mask or a left shift that drops the upper bits again. */
const skipUnseenMask = definePattern({
  root: [arith.AndI, arith.ShLI],
  rewrite(op, builder) {
    const [source, mask] = op.named.lhs.definedBy(arith.AndI)?.operands ?? [];
    const [kept, rhs] = [numberOf(mask), numberOf(op.named.rhs)];
    if (kept === undefined || rhs === undefined || elementOf(source.type) !== i32) return undefined;
    const seen = op.is(arith.AndI) ? rhs : -1 >>> rhs;
    return (seen & ~kept) === 0 ? builder.binary(op.def, source, op.named.rhs) : undefined;
  },
});

export const widenNarrowInts: Pass = definePass("widen-narrow-ints", "Keeps i8 and i16 values in an i32.", (module) =>
  convertTypes(module, {
    partsOf: (element) => (isNarrow(element) ? [i32] : undefined),
    ruleFor: (op) => RULES.get(op.def),
    peepholes: [dropIdleMask, skipUnseenMask],
  }),
);
