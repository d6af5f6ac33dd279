/** The methods of Python's own types. */
import { reserve } from "./budget.js";
import { apply, type Native, natives } from "./calls.js";
import type { Frame } from "./frame.js";
import { order, position } from "./operators.js";
import * as py from "./values.js";
import { Dict, dictEntries, type PyValue, Sequence, toItems, toText } from "./values.js";

/** The methods that change their object. */
export const MUTATORS =
  "add append clear discard extend insert pop popitem remove reverse setdefault sort update".split(" ");

export function sorted(frame: Frame, items: readonly PyValue[], key: PyValue, direction: 1 | -1): PyValue[] {
  const keyed = items.map((item) => ({ item, key: key === null ? item : apply(key, [item], frame) }));
  return keyed.sort((a, b) => direction * order(a.key, b.key)).map(({ item }) => item);
}

function changeable(self: PyValue): PyValue[] {
  const { items, kind } = self as Sequence;
  return kind === "tuple" ? py.fail("a tuple cannot be changed") : items;
}

function extend(self: PyValue, more: readonly PyValue[]): null {
  const items = changeable(self);
  for (const item of [...more]) {
    if ((self as Sequence).kind === "list" || !items.some((present) => py.equals(present, item))) items.push(item);
  }
  if (more.length > 1) reserve(items.length);
  return null;
}

function replaceItems(self: PyValue, items: readonly PyValue[]): null {
  changeable(self).length = 0;
  return extend(self, items);
}

function indexOf(self: PyValue, item: PyValue): number {
  const index = toItems(self).findIndex((other) => py.equals(other, item));
  return index < 0 ? py.fail(`${py.repr(item)} is not in the sequence`) : index;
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
  "insert(self, index, item)": (_, self, index, item) =>
    replaceItems(self, toItems(self).toSpliced(Number(py.toInt(index, "an index")), 0, item)),
  "remove(self, item)": (_, self, item) => replaceItems(self, toItems(self).toSpliced(indexOf(self, item), 1)),
  "pop(self, index?)": (_, self, index) => changeable(self).splice(position(index ?? -1n, toItems(self).length), 1)[0],
  "clear(self)": (_, self) => replaceItems(self, []),
  "reverse(self)": (_, self) => replaceItems(self, toItems(self).toReversed()),
  "sort(self, key?, reverse?)": (frame, self, key, reverse) =>
    replaceItems(self, sorted(frame, toItems(self), key, py.isTruthy(reverse) ? -1 : 1)),
  "copy(self)": (_, self) => (self as Sequence).with([...toItems(self)]),
  "count(self, item)": (_, self, item) => BigInt(toItems(self).filter((other) => py.equals(other, item)).length),
  "index(self, item)": (_, self, item) => BigInt(indexOf(self, item)),
});

function lookUpKey(self: PyValue, key: PyValue, fallback: PyValue): PyValue {
  const value = (self as Dict).get(key);
  return value === undefined ? fallback : value;
}

const DICT_METHODS = natives("dict.", {
  "get(self, key, default?)": (_, self, key, fallback) => lookUpKey(self, key, fallback),
  "setdefault(self, key, default?)": (_, self, key, fallback) => {
    const value = lookUpKey(self, key, fallback);
    (self as Dict).set(key, value);
    return value;
  },
  "pop(self, key, *default)": (_, self, key, fallback) => {
    const [value = (self as Dict).subscript(key)] = [(self as Dict).get(key), ...toItems(fallback)].filter(
      (one) => one !== undefined,
    );
    (self as Dict).delete(key);
    return value;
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

export function methodsOf(object: PyValue): Readonly<Record<string, Native>> {
  if (typeof object === "string") return STRING_METHODS;
  if (typeof object === "bigint") return INT_METHODS;
  if (object instanceof Sequence) return SEQUENCE_METHODS;
  return object instanceof Dict ? DICT_METHODS : {};
}
