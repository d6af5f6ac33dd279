import type { Op } from "./core.js";

const MOST_LISTED = 8;
const NONE: readonly Op[] = [];

/** The ops that use a value, each once. Nearly all values have a few, for which a `Set` costs more than the op. */
export class Users implements Iterable<Op> {
  #few = NONE;
  #many: Set<Op> | undefined;

  get size(): number {
    return this.#many ? this.#many.size : this.#few.length;
  }

  has(op: Op): boolean {
    return this.#many ? this.#many.has(op) : this.#few.includes(op);
  }

  add(op: Op): void {
    if (this.#many) this.#many.add(op);
    else if (this.#few === NONE) this.#few = [op];
    else if (this.#few.length === MOST_LISTED) [this.#many, this.#few] = [new Set(this.#few).add(op), NONE];
    else if (!this.has(op)) this.#few = this.#few.toSpliced(this.#few.length, 0, op);
  }

  delete(op: Op): void {
    if (this.#many) this.#many.delete(op);
    else if (this.has(op)) this.#few = this.#few.length === 1 ? NONE : this.#few.toSpliced(this.#few.indexOf(op), 1);
  }

  [Symbol.iterator](): Iterator<Op> {
    return (this.#many ?? this.#few).values();
  }
}
