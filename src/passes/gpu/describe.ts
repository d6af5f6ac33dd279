// What `tilec explain` shows of a module in the `layout` stage.
import {
  type Block,
  elementCount,
  elementOf,
  type Module,
  type Op,
  shaderAttr,
  type Type,
  type Value,
} from "../../ir/index.js";
import { layoutOf, positionIn } from "./bit-layout.js";
import { cheapTiles } from "./layout/assign-layouts.js";

/** Addresses, counters and the values on their way through one expression. */
const REGISTERS_BESIDE_TILES = 16;

export function elementsPerThread(tile: Value): number {
  return 2 ** layoutOf(tile).registers.length;
}

/** The first thread that holds the element with this row-major index. */
export function ownerOf(tile: Value, index: number): number {
  return positionIn(layoutOf(tile).threads, index);
}

/** The most 32-bit registers that one thread's tiles take at a time. Those that are cheap to recompute take none. */
export function estimateRegisters(module: Module): number {
  const cheap = cheapTiles(module);
  const threads = shaderAttr(module, "threads");
  const accumulated = (type: Type): number =>
    type.kind === "opaque" ? elementCount(type.parameters as number[]) / threads : 0;
  const sizeOf = (value: Value): number => {
    if (value.type.kind !== "tensor" || cheap.has(value)) return accumulated(value.type);
    return elementsPerThread(value) * Math.ceil(elementOf(value.type).bits / 32);
  };

  // Backwards through a block, a value lives from its last use to its definition.
  const peakOf = (block: Block, after: ReadonlySet<Value>): number => {
    const live = new Set<Value>();
    let [size, peak] = [0, 0];
    const use = (value: Value): void => {
      if (!live.has(value)) size += sizeOf(value);
      live.add(value);
    };
    after.forEach(use);
    for (const op of block.ops.reverse()) {
      for (const result of op.results) if (live.delete(result)) size -= sizeOf(result);
      usedFromOutside(op).forEach(use);
      for (const region of op.regions) peak = Math.max(peak, peakOf(region, live));
      op.operands.forEach(use);
      peak = Math.max(peak, size);
    }
    return peak;
  };
  return REGISTERS_BESIDE_TILES + peakOf(module.body, new Set());
}

function usedFromOutside(op: Op): Value[] {
  return op.regions.flatMap((region) =>
    region.walk().flatMap(({ operands }) => operands.filter((value) => !op.encloses(value))),
  );
}
