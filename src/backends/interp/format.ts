import type { DType } from "../../abi/types.js";
import { type Lane, roundingTo, typeOfDType } from "../../ir/index.js";

/** An element as text. A float gets the fewest digits that tell it from its neighbours in its own type. */
export function formatElement(element: Lane, dtype: DType): string {
  const type = typeOfDType(dtype);
  if (type.kind !== "float" || typeof element === "bigint") return String(element);
  if (!Number.isFinite(element)) return Number.isNaN(element) ? "nan" : `${element < 0 ? "-" : ""}inf`;
  if (Object.is(element, -0)) return "-0";
  if (Number.isInteger(element) && Math.abs(element) < 1e9) return String(element);
  const round = roundingTo(type);
  for (let digits = 1; digits < 17; digits++) {
    const shortened = Number(element.toPrecision(digits));
    if (round(shortened) === element) return String(shortened);
  }
  return String(element);
}
