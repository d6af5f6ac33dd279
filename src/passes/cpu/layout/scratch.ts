/**
 * Gives each buffer its place in scratch memory. Buffers that are never in use at the same time share bytes.
 *   before:  %a = cpu.buffer {bytes = 4096};  %b = cpu.buffer {bytes = 64}
 *   after:   %a = cpu.scratch {offset = 64};  %b = cpu.scratch {offset = 4160}
 */

import { placeByLifetime } from "../../../analysis/index.js";
import { Builder, cpu, definePass, type Op, type Value } from "../../../ir/index.js";
import { CACHE_LINE_BYTES, SPARE_SLOT_BYTES } from "../machine.js";

export const allocateScratch = definePass(
  "cpu-allocate-scratch",
  "Places buffers in scratch memory by lifetime.",
  (module) => {
    const buffers = module.body.opsOf(cpu.Buffer);
    const tenants = buffers.map(({ attrs, result }) => ({
      size: Math.ceil(attrs.bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES,
      uses: attrs.lasts ? module.body.ops : accessesOf(result),
    }));
    const { offsets, end } = placeByLifetime(module.body, tenants, { start: SPARE_SLOT_BYTES });
    for (const [index, buffer] of buffers.entries()) {
      buffer.replaceWith([
        Builder.before(buffer).value(cpu.Scratch, [], { offset: offsets[index] }, buffer.result.type),
      ]);
    }
    module.attrs = { ...module.attrs, scratchBytes: end };
  },
);

/** A nest counts as one moment, since its accesses take turns. */
function accessesOf(array: Value): Op[] {
  const accesses = [...array.users].flatMap((make) => [...make.result.users]);
  return accesses.map((access) => (access.parent?.is(cpu.Nest) ? access.parent : access));
}
