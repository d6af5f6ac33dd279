import { type Extent, reachOf } from "../../analysis/index.js";
import type { ConfiguredKernel } from "../../driver/index.js";
import { advance } from "../../driver/lowering.js";
import type { Module } from "../../ir/index.js";
import { type Compiled, type JitDevice, openDevice } from "../../jit/index.js";
import { referenceUnit } from "../../jit/interpreter.js";
import { BufferPool } from "./buffers.js";
import type { Mirror } from "./mirror.js";

const MODULES_KEPT = 256;

/** Finds how much of Python's memory a launch can reach, before any of it is sent. */
export class Surveyor {
  /** On the interpreter, binding the arguments makes no code for the target, and adds nothing to the recording. */
  private pool: BufferPool<JitDevice> | undefined;
  private readonly modules = new Map<string, Module>();

  /** For each region, which is one array here. Null if the kernel may go anywhere. */
  async reachOf(kernel: ConfiguredKernel, grid: readonly number[], mirror: Mirror): Promise<Extent[] | null> {
    this.pool ??= new BufferPool(await openDevice("interp"));
    const prepared = await this.pool.device.prepare(kernel, grid, mirror.arguments(this.pool));
    const values = prepared.parameters.map(({ name }) => prepared.compiled.args[name]);
    const scalars = values.map((value) => (typeof value === "object" ? undefined : Number(value)));
    const reach = reachOf(this.viewsOf(prepared.compiled), grid, scalars);
    if (!reach) return null;
    const extents = mirror.regions.map((): Extent => ({ start: 0, end: 0 }));
    for (const [index, extent] of reach) extents[mirror.regionOf(values[index])] = extent;
    return extents;
  }

  private viewsOf({ kernel, variant, digest }: Compiled): Module {
    const module = this.modules.get(digest) ?? advance(referenceUnit(kernel, variant), "views");
    if (this.modules.size >= MODULES_KEPT) this.modules.clear();
    this.modules.set(digest, module);
    return module;
  }
}
