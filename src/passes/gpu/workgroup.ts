import type { WebGpuTarget } from "../../abi/target.js";
import { laneCount, type Module, QUAD_BYTES, shaderAttr, tt, webGpuTargetOf } from "../../ir/index.js";

/** The threads that run one program, and what they may use. */
export interface Workgroup {
  readonly target: WebGpuTarget;
  readonly threads: number;
  readonly threadBits: number;
  /** Threads whose numbers differ only in this many low bits share a subgroup, whichever size the driver picks. */
  readonly laneBits: number;
}

export function workgroupOf(module: Module): Workgroup {
  const target = webGpuTargetOf(module);
  const threads = shaderAttr(module, "threads");
  const { subgroups } = target;
  const laneBits = subgroups && threads >= subgroups.maxSize ? Math.log2(subgroups.minSize) : 0;
  return { target, threads, threadBits: Math.log2(threads), laneBits };
}

export function floorToPowerOfTwo(value: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(1, value)));
}

/** How workgroup memory is shared out. Counters need an array of their own, and get up to a quarter. */
export function memoryBudget(module: Module): { quads: number; counters: number } {
  const { target, threads, laneBits } = workgroupOf(module);
  const forMaxima = target.subgroupMatrix && laneBits > 0 ? (threads >> laneBits) * QUAD_BYTES : 0;
  const bytes = target.maxWorkgroupBytes - forMaxima;
  const bins = module.body.opsOf(tt.Histogram).map(({ result }) => Math.max(4, laneCount(result)));
  const counters = Math.min(Math.max(0, ...bins), floorToPowerOfTwo(bytes / 16));
  return { quads: Math.floor((bytes - 4 * counters) / QUAD_BYTES), counters };
}
