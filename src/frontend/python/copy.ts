import { deeper } from "./budget.js";
import { Dict, PyObject, type PyValue, Sequence } from "./values.js";

/** The copy of each object that has been met, so that two references to one object stay that. */
export type Copies = Map<PyObject, PyObject>;

/** An object other than a list or a dict that host code may change. Its attributes are in `fields`. */
export abstract class MutableRecord extends PyObject {
  readonly fields = new Map<string, PyValue>();

  /** Another of its class, with no fields. */
  abstract blank(): MutableRecord;

  override attribute(name: string): PyValue | undefined {
    return this.fields.get(name);
  }

  override setAttribute(name: string, value: PyValue): void {
    this.fields.set(name, value);
  }

  override attributeNames(): Iterable<string> {
    return this.fields.keys();
  }
}

export function isMutable(value: unknown): value is Sequence | Dict | MutableRecord {
  return value instanceof Sequence || value instanceof Dict || value instanceof MutableRecord;
}

/** A copy that holds what `inner` makes of each item. */
export function copyOf(value: PyValue, inner: (item: PyValue) => PyValue, copies: Copies = new Map()): PyValue {
  if (!isMutable(value)) return value;
  const known = copies.get(value);
  if (known) return known;
  const start = <Copy extends PyObject>(blank: Copy): Copy => {
    copies.set(value, blank);
    return blank;
  };
  if (value instanceof Sequence) {
    const { items } = start(value.with([]));
    for (const item of value.items) items.push(inner(item));
  } else if (value instanceof Dict) {
    const dict = start(new Dict());
    for (const [key, item] of value.entries()) dict.set(key, inner(item));
  } else {
    const { fields } = start(value.blank());
    for (const [name, item] of value.fields) fields.set(name, inner(item));
  }
  return copies.get(value) ?? value;
}

export function deepCopy(value: PyValue, copies: Copies = new Map()): PyValue {
  return copyOf(value, (item) => deeper(() => deepCopy(item, copies)), copies);
}
