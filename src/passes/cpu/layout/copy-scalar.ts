/** Makes a scalar available earlier than it is computed, by copying the pure ops that compute it. */

import { backwardSlice } from "../../../analysis/index.js";
import { type Block, Builder, isScalar, type Op, type Value } from "../../../ir/index.js";

const MAX_COPIED_OPS = 200;

const isPure = ({ op, type }: Value): boolean => op?.has("pure") === true && isScalar(type);

/** What a scalar is computed from by pure ops, itself included. The search gives up when that is too much to copy. */
export function sourcesOf(scalar: Value): Value[] {
  let budget = MAX_COPIED_OPS;
  return [...backwardSlice([scalar], (value) => (isPure(value) && budget-- > 0 ? (value.op as Op).operands : []))];
}

export class ScalarCopier {
  readonly #order: ReadonlyMap<Op | undefined, number>;

  constructor(body: Block) {
    this.#order = new Map(body.walk().map((op, index) => [op, index]));
  }

  /** The scalar as it is at `anchor`, or as it would be if `replaced` held. Nothing if it cannot be had there. */
  before(anchor: Op, scalar: Value, replaced: ReadonlyMap<Value, Value> = new Map()): Value | undefined {
    if (replaced.size === 0 && this.#existsAt(anchor, scalar)) return scalar;
    const sources = sourcesOf(scalar).filter((value) => !replaced.has(value));
    const [copied, given] = [sources.filter(isPure), sources.filter((value) => !isPure(value))];
    if (copied.length > MAX_COPIED_OPS / 2 || !given.every((value) => this.#existsAt(anchor, value))) return undefined;
    const [builder, copies] = [Builder.before(anchor), new Map(replaced)];
    for (const { op } of copied.sort((a, b) => this.#place(a.op) - this.#place(b.op))) builder.clone(op as Op, copies);
    return copies.get(scalar) ?? scalar;
  }

  #place(op: Op | undefined): number {
    return this.#order.get(op) ?? -1;
  }

  #existsAt(anchor: Op, { op, block }: Value): boolean {
    const ancestor = anchor.ancestorIn(block);
    return ancestor !== undefined && this.#place(op) < this.#place(ancestor);
  }
}
