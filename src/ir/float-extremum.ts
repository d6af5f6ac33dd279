import type { Builder } from "./builder.js";
import type { Value } from "./core.js";
import { tt } from "./dialects/index.js";
import { elementOf, intType, pointerType } from "./types.js";

/**
 * An atomic maximum or minimum of floats, which gives what was there. Floats with a clear sign bit are ordered like
 * signed integers, and the others like unsigned ones in reverse.
 */
export function updateFloatExtremum(
  builder: Builder,
  [pointers, values, mask]: readonly Value[],
  { kind, ...order }: tt.Ordering & { readonly kind: "max" | "min" },
): Value {
  const float = elementOf(values.type);
  const integer = intType(float.bits);
  const [addresses, bits] = [
    builder.cast(tt.Bitcast, pointers, pointerType(integer)),
    builder.cast(tt.Bitcast, values, integer),
  ];
  const isNegative = builder.compare("slt", bits, 0);
  const update = (lanes: Value, how: tt.AtomicKind): Value =>
    builder.op(tt.AtomicRMW, [addresses, bits, builder.and(mask, lanes)], { kind: how, ...order }).result;
  const oldIfPositive = update(builder.not(isNegative), kind);
  const oldIfNegative = update(isNegative, kind === "max" ? "umin" : "umax");
  return builder.cast(tt.Bitcast, builder.select(isNegative, oldIfNegative, oldIfPositive), float);
}
