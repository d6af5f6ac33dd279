/** Attribute access, and the methods of Python's own types. */
import { suggestName } from "../../ir/diagnostics.js";
import { reserve } from "./budget.js";
import { method, type Native, natives } from "./calls.js";
import type { Frame } from "./frame.js";
import * as py from "./values.js";
import { Dict, PyObject, type PyValue, Sequence, toItems, toText } from "./values.js";

function extend(self: PyValue, more: readonly PyValue[]): null {
  const { items, kind } = self as Sequence;
  if (kind === "tuple") py.fail("a tuple cannot be changed");
  for (const item of [...more]) {
    if (kind === "list" || !items.some((present) => py.equals(present, item))) items.push(item);
  }
  if (more.length > 1) reserve(items.length);
  return null;
}

export function dictEntries(source: PyValue): (readonly [PyValue, PyValue])[] {
  if (source instanceof Dict) return source.entries();
  return toItems(source).map((item) => {
    const pair = toItems(item);
    return pair.length === 2 ? [pair[0], pair[1]] : py.fail("expected pairs of a key and a value");
  });
}

const affixes = (value: PyValue): string[] => (value instanceof Sequence ? value.items : [value]).map(toText);

const STRING_METHODS = natives("str.", {
  "lower(self)": (_, self) => toText(self).toLowerCase(),
  "upper(self)": (_, self) => toText(self).toUpperCase(),
  "strip(self)": (_, self) => toText(self).trim(),
  "startswith(self, prefix)": (_, self, prefix) => affixes(prefix).some((text) => toText(self).startsWith(text)),
  "endswith(self, suffix)": (_, self, suffix) => affixes(suffix).some((text) => toText(self).endsWith(text)),
  "split(self, sep?)": (_, self, sep) => py.list(toText(self).split(sep === null ? /\s+/ : toText(sep))),
});

const INT_METHODS = natives("int.", {
  "bit_length(self)": (_, self) => BigInt((self as bigint).toString(2).replace(/^[-0]/, "").length),
  "bit_count(self)": (_, self) => BigInt((self as bigint).toString(2).replace(/[-0]/g, "").length),
});

const SEQUENCE_METHODS = natives("list.", {
  "append(self, item)": (_, self, item) => extend(self, [item]),
  "add(self, item)": (_, self, item) => extend(self, [item]),
  "extend(self, items)": (_, self, items) => extend(self, toItems(items)),
  "copy(self)": (_, self) => (self as Sequence).with([...toItems(self)]),
  "count(self, item)": (_, self, item) => BigInt(toItems(self).filter((other) => py.equals(other, item)).length),
  "index(self, item)": (_, self, item) => {
    const index = toItems(self).findIndex((other) => py.equals(other, item));
    return index < 0 ? py.fail(`${py.repr(item)} is not in the sequence`) : BigInt(index);
  },
});

const DICT_METHODS = natives("dict.", {
  "get(self, key, default?)": (_, self, key, fallback) => {
    const value = (self as Dict).get(key);
    return value === undefined ? fallback : value;
  },
  "keys(self)": (_, self) => py.list(toItems(self)),
  "values(self)": (_, self) => py.list(dictEntries(self).map(([, value]) => value)),
  "items(self)": (_, self) => py.list(dictEntries(self).map(py.tuple)),
  "copy(self)": (_, self) => new Dict(dictEntries(self)),
  "update(self, other?, **more)": (_, self, other, more) => {
    for (const [key, value] of [other ?? new Dict(), more].flatMap(dictEntries)) (self as Dict).set(key, value);
    return null;
  },
});

export const MUTATORS = ["append", "extend", "add", "update"];

function methodsOf(object: PyValue): Readonly<Record<string, Native>> {
  if (typeof object === "string") return STRING_METHODS;
  if (typeof object === "bigint") return INT_METHODS;
  if (object instanceof Sequence) return SEQUENCE_METHODS;
  return object instanceof Dict ? DICT_METHODS : {};
}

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
  return py.isNumber(object) ? frame.session.numberAttribute?.(object, name, frame) : undefined;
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
