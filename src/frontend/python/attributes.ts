import { suggestName } from "../../ir/diagnostics.js";
import { method } from "./calls.js";
import type { Frame } from "./frame.js";
import { MUTATORS, methodsOf } from "./methods.js";
import * as py from "./values.js";
import { PyObject, type PyValue } from "./values.js";

export function findAttribute(object: PyValue, name: string, frame: Frame): PyValue | undefined {
  const own = object instanceof PyObject ? object.attribute?.(name, frame) : undefined;
  if (own !== undefined) return own;
  const builtin = py.entry(methodsOf(object), name);
  // A list that grew inside a branch or loop would hold values that do not exist outside it.
  if (builtin && frame.mode === "kernel" && MUTATORS.includes(name)) {
    py.fail(
      `${py.describe(object)} cannot be changed in a jit function`,
      "build a new one, as in `items = items + (x,)`",
    );
  }
  if (builtin) return method(builtin, object);
  // `tl.constexpr(x)` is just x here, so its `.value` is x too.
  if (name === "value" && !py.isRuntime(object)) return object;
  return frame.session.attribute?.(object, name, frame);
}

export function attribute(object: PyValue, name: string, frame: Frame): PyValue {
  const value = findAttribute(object, name, frame);
  if (value !== undefined) return value;
  const names = [
    ...((object instanceof PyObject && object.attributeNames?.()) || []),
    ...Object.keys(methodsOf(object)),
  ];
  return py.fail(`${py.describe(object)} has no attribute '${name}'`, suggestName(name, names));
}
