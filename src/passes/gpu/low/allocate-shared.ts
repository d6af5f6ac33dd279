/**
 * Gives each buffer its place in workgroup memory. Buffers whose lifetimes do not meet share space; but small ones
 * avoid that while there is room, since reusing a place costs a barrier.
 *   before:  %a = gpu.alloc {size = 512}; ...; %b = gpu.alloc {size = 512}
 *   after:   %a = gpu.alloc {offset = 0, size = 512}; ...; %b = gpu.alloc {offset = 0, size = 512}
 */
import {
  CompileError,
  definePass,
  gpu,
  type Module,
  type Op,
  type OpOf,
  sharedBytes,
  webGpuTargetOf,
} from "../../../ir/index.js";

/** Up to this many quads in all do not limit how many workgroups run at once. */
const FREE_QUADS = 256;

type Alloc = OpOf<typeof gpu.Alloc>;

export const endOf = ({ attrs: { offset = 0, size } }: Alloc): number => offset + size;

export const allocateShared = definePass("allocate-shared", "Places buffers in workgroup memory.", (module) => {
  const limit = webGpuTargetOf(module).maxWorkgroupBytes;
  const roomy = placeAll(module, FREE_QUADS);
  const lengths = sharedBytes(roomy) <= limit ? roomy : placeAll(module, 0);
  module.attrs = { ...module.attrs, ...lengths };
  if (sharedBytes(lengths) <= limit) return;
  throw new CompileError(
    `this kernel needs ${sharedBytes(lengths)} bytes of workgroup memory, and the device has ${limit}`,
    module.kernel.location,
    "use fewer warps or smaller blocks",
  );
});

function placeAll(module: Module, freeQuads: number): { quads: number; counters: number } {
  const lengths = { quads: 0, counters: 0 };
  const ops = module.body.walk();
  const times = new Map(ops.map((op, time) => [op, time]));
  let live: { alloc: Alloc; until: number }[] = [];
  let next = 0;
  for (const [time, alloc] of ops.entries()) {
    if (!alloc.is(gpu.Alloc)) continue;
    live = live.filter(({ until }) => until > time);
    const { size } = alloc.attrs;
    const others = live.map((entry) => entry.alloc).filter(({ result }) => result.type === alloc.result.type);
    const isFree = (start: number): boolean =>
      others.every((other) => start >= endOf(other) || start + size <= (other.attrs.offset ?? 0));
    const fresh = alloc.result.type === gpu.QUADS && next + size <= freeQuads ? [next] : [];
    const offset = [...fresh, 0, ...others.map(endOf).sort((a, b) => a - b)].find(isFree) as number;
    alloc.attrs = { size, offset };
    next = offset + size;
    const until = [...alloc.result.users].reduce((last, user) => Math.max(last, endTime(user, alloc, times)), time);
    live.push({ alloc, until });
    const array = alloc.result.type === gpu.QUADS ? "quads" : "counters";
    lengths[array] = Math.max(lengths[array], next);
  }
  return lengths;
}

/** A use within a loop keeps the buffer alive to the end of the loop. */
function endTime(user: Op, alloc: Op, times: ReadonlyMap<Op, number>): number {
  let outer = user;
  while (outer.block !== alloc.block) outer = outer.parent as Op;
  return (times.get(outer.next as Op) as number) - 1;
}
