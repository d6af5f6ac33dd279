/**
 * Replaces the math that a target lacks with plain arithmetic, on scalars and vectors of f32, f64 and integers.
 *   before:  %y = math.exp2 %x
 *   after:   %k = math.floor clamp(%x)
 *            %y = polynomial(%x - %k) * bitcast(bits(%k + bias) << 23)
 * A formula may use any op, since what it builds is expanded in its turn.
 */
import {
  arith,
  Builder,
  definePass,
  elementOf,
  type Module,
  math,
  type Op,
  type OpDef,
  type Pass,
  tt,
} from "../../ir/index.js";
import { type ExternFunction, externFunction } from "../../ir/libdevice.js";
import { Expr, hasLooseFloats } from "./expr.js";
import { erf } from "./math/error-function.js";
import { fmod, roundedQuotient, roundedSqrt } from "./math/exact.js";
import { exp, exp2 } from "./math/exponential.js";
import { compareSeeingNaN, ignoringNaN, propagatingNaN } from "./math/extremes.js";
import { absInt, divideByConstant, mulHighU } from "./math/integer.js";
import { formulaFor } from "./math/libdevice.js";
import { log, log2 } from "./math/logarithm.js";
import { cos, sin } from "./math/trigonometry.js";
import { resizeFloat } from "./narrow-float-formats.js";

/** Gives nothing, and builds nothing, if the op has to stay. */
type Expansion = (...operands: Expr[]) => Expr | undefined;

/** The ops that a target may or may not have. */
const EXPANSIONS: ReadonlyMap<OpDef, Expansion> = new Map<OpDef, Expansion>([
  [math.Cos, cos],
  [math.Erf, erf],
  [math.Exp, exp],
  [math.Exp2, exp2],
  [math.Log, log],
  [math.Log2, log2],
  [math.Sin, sin],
  [math.Rsqrt, (x) => x.sqrt().into(1)],
  [math.Fma, (x, y, z) => x.mul(y).add(z)],
  [arith.RemF, fmod],
  [tt.PreciseDivF, (x, y) => roundedQuotient(x, y, "rn")],
  [tt.PreciseSqrt, roundedSqrt],
  [arith.MaxNumF, (a, b) => ignoringNaN("atLeast", a, b)],
  [arith.MinNumF, (a, b) => ignoringNaN("atMost", a, b)],
  [arith.MaximumF, (a, b) => propagatingNaN("atLeast", a, b)],
  [arith.MinimumF, (a, b) => propagatingNaN("atMost", a, b)],
  [math.AbsI, absInt],
  [tt.MulHiUI, mulHighU],
  [arith.MaxSI, (a, b) => a.lt(b).select(b, a)],
  [arith.MinSI, (a, b) => a.lt(b).select(a, b)],
  [arith.MaxUI, (a, b) => a.ltU(b).select(b, a)],
  [arith.MinUI, (a, b) => a.ltU(b).select(a, b)],
  [arith.DivSI, (a, b) => divideByConstant(a, b, { reads: "signed", gives: "quotient" })],
  [arith.DivUI, (a, b) => divideByConstant(a, b, { reads: "unsigned", gives: "quotient" })],
  [arith.RemSI, (a, b) => divideByConstant(a, b, { reads: "signed", gives: "remainder" })],
  [arith.RemUI, (a, b) => divideByConstant(a, b, { reads: "unsigned", gives: "remainder" })],
]);

interface MathOptions {
  /** Whether the target has this op, for these types. It is asked only about ops that have an expansion. */
  isNative(op: Op, module: Module): boolean;
}

function expansionOf(op: Op, module: Module, { isNative }: MathOptions): Expansion | undefined {
  if (op.is(tt.ExternElementwise)) return formulaFor(externFunction(op.attrs.symbol) as ExternFunction);
  if (op.is(arith.CmpF)) return (a, b) => compareSeeingNaN(op.attrs.predicate, a, b);
  if (op.is(tt.FpToFp)) return (x) => resizeFloat(x, elementOf(op.result.type), op.attrs.rounding ?? "rtne");
  if (op.is(tt.ClampF)) {
    const [max, min] =
      op.attrs.propagateNan === "all" ? [arith.MaximumF, arith.MinimumF] : [arith.MaxNumF, arith.MinNumF];
    return (x, low, high) => x.apply(max, low).apply(min, high);
  }
  const expansion = EXPANSIONS.get(op.def);
  return expansion && !isNative(op, module) ? expansion : undefined;
}

export function expandMath(options: MathOptions): Pass {
  return definePass("expand-math", "Replaces the math that the target lacks with plain arithmetic.", (module) => {
    const looseFloats = hasLooseFloats(module);
    const ops = module.body.walk();
    // The list grows as expansions are built.
    for (const op of ops) {
      const expansion = expansionOf(op, module, options);
      if (!expansion) continue;
      const scope = { builder: Builder.before(op), looseFloats };
      scope.builder.onInsert = (built) => ops.push(built);
      const result = expansion(...op.operands.map((operand) => new Expr(scope, operand)));
      if (result) op.replaceWith([result.value]);
    }
  });
}
