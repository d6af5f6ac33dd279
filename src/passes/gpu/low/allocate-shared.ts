/**
 * Gives each buffer its place in workgroup memory. Buffers whose lifetimes do not meet share space; but small ones
 * avoid that while there is room, since reusing a place costs a barrier.
 *   before:  %a = gpu.alloc {size = 512}; ...; %b = gpu.alloc {size = 512}
 *   after:   %a = gpu.alloc {offset = 0, size = 512}; ...; %b = gpu.alloc {offset = 0, size = 512}
 */
import { placeByLifetime } from "../../../analysis/index.js";
import {
  CompileError,
  definePass,
  gpu,
  type Module,
  type OpOf,
  type SharedLengths,
  sharedBytes,
  type Type,
  webGpuTargetOf,
} from "../../../ir/index.js";
import { workgroupOf } from "../workgroup.js";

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

function placeAll(module: Module, freeQuads: number): SharedLengths {
  const { body } = module;
  const all = body.opsOf(gpu.Alloc);
  const place = (type: Type, plenty: number): number => {
    const allocs = all.filter(({ result }) => result.type === type);
    const tenants = allocs.map((alloc) => ({ size: alloc.attrs.size, uses: [alloc, ...alloc.result.users] }));
    const { offsets, end } = placeByLifetime(body, tenants, { plenty });
    for (const [index, alloc] of allocs.entries()) alloc.attrs = { ...alloc.attrs, offset: offsets[index] };
    return end;
  };
  const lengths = { quads: place(gpu.QUADS, freeQuads), counters: place(gpu.COUNTERS, 0) };
  if (body.opsOf(gpu.WorkgroupMax).length === 0) return lengths;
  const { threads, laneBits } = workgroupOf(module);
  return { ...lengths, maxima: threads >> laneBits };
}
