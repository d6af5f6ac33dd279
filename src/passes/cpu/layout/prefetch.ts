/**
 * A row kernel waits for memory in its first nest and in its last, and leaves memory idle in between. So the nest that
 * computes most also touches the memory that later nests will use, and what the next program or trip will load.
 *   before:  cpu.nest { max of %x[%row] };  cpu.nest { sum of exp };  cpu.nest { view.store %out[%row] }
 *   after:   the same, but the second nest has  cpu.prefetch %x[%row + 1];  cpu.prefetch %out[%row]
 */

import {
  type Block,
  Builder,
  byteSize,
  cpu,
  definePass,
  elementCount,
  elementOf,
  isConstant,
  type Op,
  type OpOf,
  scf,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { CACHE_LINE_BYTES } from "../machine.js";
import { isBuffer } from "./accesses.js";
import { ScalarCopier, sourcesOf } from "./copy-scalar.js";
import { instructionsIn } from "./cost.js";

type Nest = OpOf<typeof cpu.Nest>;

const MAX_STREAMS = 3;
const MIN_ROW_BYTES = 4 * CACHE_LINE_BYTES;
/** More would not stay in the cache. It is also the least memory that a module can have, so a row always fits. */
const MAX_TILE_BYTES = 65536;

/** The first access to a tile that differs from one program or trip to the next, and so is not in the cache. */
interface Stream {
  readonly access: Op;
  /** The loop counter or program id that the tile's offset depends on. */
  readonly counter: Value;
}

export const prefetch = definePass("cpu-prefetch", "Lets the busiest nest fetch memory for the others.", ({ body }) => {
  const copier = new ScalarCopier(body);
  for (const block of new Set(body.opsOf(cpu.Nest).map((nest) => nest.block as Block))) {
    prefetchAmong(
      block.ops.filter((op) => op.is(cpu.Nest)),
      copier,
    );
  }
});

function prefetchAmong(nests: readonly Nest[], copier: ScalarCopier): void {
  const streams = streamsOf(nests);
  const waiting = new Set(streams.filter(({ access }) => access.is(view.Load)).map(({ access }) => access.parent));
  const work = (nest: Nest): number => elementCount(nest.attrs.shape) * instructionsIn(nest.regions[0].ops);
  const hosts = nests.filter((nest) => !waiting.has(nest)).map((nest) => ({ nest, work: work(nest) }));
  const host = hosts.sort((a, b) => b.work - a.work)[0]?.nest;
  const wanted = streams.filter(({ access }) => host && access.parent !== host && fits(view.viewOf(access), host));
  for (const stream of wanted.slice(0, MAX_STREAMS)) {
    const isPast = nests.indexOf(stream.access.parent as Nest) < nests.indexOf(host);
    touch(host, view.viewOf(stream.access), isPast ? nextValueOf(stream.counter, host) : new Map(), copier);
  }
}

function streamsOf(nests: readonly Nest[]): Stream[] {
  const seen = new Map<Value, Set<Value>>();
  return nests.flatMap((nest) =>
    nest.regions[0].ops.filter(view.isAccess).flatMap((access) => {
      const { array, offset } = view.partsOf(view.viewOf(access));
      const offsets = seen.get(array) ?? new Set();
      if (isBuffer(array) || offsets.has(offset)) return [];
      seen.set(array, offsets.add(offset));
      const isCounter = (value: Value): boolean =>
        nest.parent?.is(scf.For) ? value === nest.block?.args[0] : value.definedBy(tt.ProgramId)?.attrs.axis === "x";
      const counter = sourcesOf(offset).find(isCounter);
      return counter ? { access, counter } : [];
    }),
  );
}

function fits(place: Value, { attrs: { shape, order, vectorized, transposing } }: Nest): boolean {
  const { strides, indices } = view.partsOf(place);
  const [axis, bytes] = [order.at(-1) as number, byteSize(elementOf(place.type))];
  if (!vectorized || transposing || shapeOf(place.type).join() !== shape.join() || indices.length > 0) return false;
  return (
    isConstant(strides[axis], 1) &&
    shape[axis] * bytes >= MIN_ROW_BYTES &&
    elementCount(shape) * bytes <= MAX_TILE_BYTES
  );
}

function nextValueOf(counter: Value, host: Nest): Map<Value, Value> {
  const step = counter.op ? 1 : (host.parent as OpOf<typeof scf.For>).named.step;
  return new Map([[counter, Builder.before(host).add(counter, step)]]);
}

function touch(host: Nest, place: Value, replaced: ReadonlyMap<Value, Value>, copier: ScalarCopier): void {
  const { array, offset, strides } = view.partsOf(place);
  const parts = [
    copier.before(host, array),
    copier.before(host, offset, replaced),
    ...strides.map((stride) => copier.before(host, stride)),
  ];
  if (!parts.every((part) => part !== undefined)) return;
  const builder = Builder.atStart(host.regions[0]);
  builder.op(cpu.Prefetch, [builder.value(view.Make, parts, {}, place.type)]);
}
