/**
 * Turns f16, bf16 and fp8 values into their bits, and computes in f32.
 *   before:  %s = arith.addf %a, %b : f16
 *            %p = arith.mulf %s, %s : f16
 *   after:   %s = round(decode(%a) + decode(%b)) : f32
 *            %p = encode(%s * %s) : i16
 * Every result is rounded as the narrow op would round it, but is encoded only if something needs its bits.
 */
import type { NarrowFloat, Rounding } from "../../abi/floats.js";
import {
  arith,
  Builder,
  bitsOf,
  definePass,
  elementOf,
  f32,
  f64,
  intType,
  type Module,
  math,
  type Op,
  type OpDef,
  type OpOf,
  type Pass,
  type ScalarType,
  type Type,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { convertTypes, type Rule, rulesByOp, type TypeConversion } from "./convert-types.js";
import { Expr, type Scope } from "./expr.js";
import { decode, encode, roundToOddSingle, roundWithin } from "./narrow-float-formats.js";

interface NarrowFloatOptions {
  /** The target's own exact way from the i16 bits of an f16, a scalar or a vector, to f32. */
  decodeF16?(builder: Builder, bits: Value, module: Module): Value | undefined;
  /** The same from f32 to the bits of the nearest f16. Either gives nothing if the module's target lacks the means. */
  encodeF16?(builder: Builder, wide: Value, module: Module): Value | undefined;
}

function narrowFormatOf(type: Type): NarrowFloat | undefined {
  const element = elementOf(type);
  return element.kind === "float" && element.bits < 32 ? (element.dtype as NarrowFloat) : undefined;
}

/** Their results are among their operands, or whole numbers no larger, and need no rounding. */
const EXACT_OPS: readonly OpDef[] = [
  ...[arith.MaxNumF, arith.MinNumF, arith.MaximumF, arith.MinimumF, tt.ClampF],
  ...[math.Floor, math.Ceil, math.Trunc, math.RoundEven],
];

class NarrowFloats implements TypeConversion {
  /** For a narrow value that was computed, a cheaper way to its f32 than decoding its bits. */
  private readonly shortcuts = new Map<Value, (bits: Expr) => Expr>();
  private readonly widened = new Map<Value, Value>();

  constructor(
    private readonly options: NarrowFloatOptions,
    private readonly module: Module,
  ) {}

  partsOf(element: ScalarType): ScalarType[] | undefined {
    return narrowFormatOf(element) && [intType(element.bits)];
  }

  ruleFor(op: Op): Rule | undefined {
    return this.rules.get(op.def) ?? (op.has("elementwise") ? this.computeInF32 : undefined);
  }

  private readonly rules = rulesByOp<Rule>([
    [[arith.Constant], (op, _, scope) => [this.constant(op as OpOf<typeof arith.Constant>, scope)]],
    [[arith.Bitcast, tt.Bitcast], (_, [bits]) => bits],
    [[arith.NegF], (_, [[bits]]) => [bits.xor(1 << (bits.width - 1))]],
    [[math.AbsF], (_, [[bits]]) => [bits.and((1 << (bits.width - 1)) - 1)]],
    [[arith.Select], (op, operands) => [this.select(op, operands.flat())]],
    [[arith.ExtF, arith.TruncF, tt.FpToFp], (op, [[source]]) => [this.convert(op, source)]],
  ]);

  private readonly computeInF32: Rule = (op, operands, scope) => {
    const inputs = operands.map(([operand], index) => this.widen(op.operands[index], operand).value);
    const type = narrowFormatOf(op.result.type) ? withElement(op.result.type, f32) : op.result.type;
    const result = new Expr(scope, scope.builder.value(op.def, inputs, op.attrs, type));
    const narrowed = this.narrow(op.result, result, "rtne");
    if (EXACT_OPS.includes(op.def)) this.shortcuts.set(op.result, () => result);
    return [narrowed];
  };

  private constant({ attrs: { value }, result }: OpOf<typeof arith.Constant>, scope: Scope): Expr {
    const element = elementOf(result.type);
    this.widened.set(result, scope.builder.constant(value, withElement(result.type, f32)));
    const bits = typeof value === "object" ? value.map((lane) => bitsOf(lane, element)) : bitsOf(value, element);
    return new Expr(scope, scope.builder.constant(bits, withElement(result.type, intType(element.bits))));
  }

  private convert(op: Op, source: Expr): Expr {
    const wide = this.widen(op.source, source);
    if (!narrowFormatOf(op.result.type)) return wide.cast(arith.ExtF, elementOf(op.result.type));
    const rounding = (op.attrs.rounding as Rounding | undefined) ?? "rtne";
    return this.narrow(op.result, wide.element === f64 ? roundToOddSingle(wide) : wide, rounding);
  }

  private select(op: Op, [condition, ifTrue, ifFalse]: readonly Expr[]): Expr {
    const [, first, second] = op.operands;
    if (this.shortcuts.has(first) || this.shortcuts.has(second)) {
      const wide = condition.select(this.widen(first, ifTrue), this.widen(second, ifFalse));
      this.shortcuts.set(op.result, () => wide);
    }
    return condition.select(ifTrue, ifFalse);
  }

  /** What stands for `result`, which has been computed as `wide`. */
  private narrow(result: Value, wide: Expr, rounding: Rounding): Expr {
    const format = narrowFormatOf(result.type);
    const isNative = rounding === "rtne" && format === "fp16";
    const bits = isNative && this.options.encodeF16?.(wide.scope.builder, wide.value, this.module);
    if (bits) return wide.wrap(bits);
    if (rounding === "rtne" && (format === "fp16" || format === "bf16")) {
      this.shortcuts.set(result, (bits) => roundWithin(bits.wrap(wide.value), format));
    }
    return format ? encode(wide, format, rounding) : wide;
  }

  /** The f32 for a narrow operand. It is built once, beside the bits, and so outside any loop that follows. */
  private widen(operand: Value, converted: Expr): Expr {
    const format = narrowFormatOf(operand.type);
    if (!format) return converted;
    const bits = new Expr({ ...converted.scope, builder: Builder.following(converted.value) }, converted.value);
    const wide = this.widened.get(operand) ?? (this.shortcuts.get(operand)?.(bits) ?? this.decode(bits, format)).value;
    this.widened.set(operand, wide);
    return converted.wrap(wide);
  }

  private decode(bits: Expr, format: NarrowFloat): Expr {
    const native =
      format === "fp16" ? this.options.decodeF16?.(bits.scope.builder, bits.value, this.module) : undefined;
    return native ? bits.wrap(native) : decode(bits, format);
  }
}

export function lowerNarrowFloats(options: NarrowFloatOptions = {}): Pass {
  return definePass(
    "lower-narrow-floats",
    "Turns f16, bf16 and fp8 values into their bits, and computes in f32.",
    (module) => convertTypes(module, new NarrowFloats(options, module)),
  );
}
