import { describeValue } from "../../abi/values.js";
import type { Shape } from "../api.js";
import { DeviceError } from "../errors.js";
import { isCount } from "../numbers.js";

export function lengthOf(shape: Shape): number {
  return shape.reduce((length, size) => length * size, 1);
}

/** A copy of a shape that a caller gave. A length stands for a flat one. */
export function checkShape(given: number | Shape): Shape {
  if (isCount(given)) return [given];
  if (!Array.isArray(given)) throw new DeviceError(`a tensor's length is a whole number, not ${describeValue(given)}`);
  if (given.every(isCount)) return [...given];
  throw new DeviceError(`a shape is made of whole numbers, not [${given.map(describeValue).join(", ")}]`);
}

/** A shape for exactly `length` elements. One size may be -1, for whatever the others leave. */
export function fitShape(given: number | Shape, length: number): Shape {
  const open = Array.isArray(given) ? given.indexOf(-1) : -1;
  const known = checkShape(open < 0 ? given : (given as Shape).with(open, 1));
  const shape = open < 0 ? known : known.with(open, length / lengthOf(known));
  if (shape.every(isCount) && lengthOf(shape) === length) return shape;
  throw new DeviceError(`${length} elements do not have the shape [${[given].flat().join(", ")}]`);
}
