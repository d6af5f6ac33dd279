import {
  arith,
  type Builder,
  gpu,
  i16,
  i32,
  type Module,
  math,
  type Op,
  type OpDef,
  type Value,
  webGpuTargetOf,
} from "../../ir/index.js";
import { cleanup } from "../cleanup/index.js";
import { expandMath, lowerNarrowFloats, splitI64, widenNarrowInts } from "../legalize/index.js";
import type { TargetStages } from "../stages.js";
import { assignLayouts } from "./layout/assign-layouts.js";
import { balanceThreads } from "./layout/balance-threads.js";
import { chooseThreads } from "./layout/choose-threads.js";
import { chunkTiles } from "./layout/chunk-tiles.js";
import { cutKernel } from "./layout/cut-kernel.js";
import { prefetch } from "./layout/prefetch.js";
import { refuseUnsupported } from "./layout/refuse-unsupported.js";
import { resolveAddresses } from "./layout/resolve-addresses.js";
import { trustSignature } from "./layout/trust-signature.js";
import { useMatrixUnits } from "./layout/use-matrix-units.js";
import { allocateShared } from "./low/allocate-shared.js";
import { delayPrefetch } from "./low/delay-prefetch.js";
import { expandPacking } from "./low/expand-packing.js";
import { keepNaN } from "./low/keep-nan.js";
import { placeBarriers } from "./low/place-barriers.js";
import { splitVectors } from "./low/split-vectors.js";
import { assignBindings } from "./vector/assign-bindings.js";
import { distribute } from "./vector/distribute.js";
import { makeUniform } from "./vector/make-uniform.js";
import { orderAccesses } from "./vector/order-accesses.js";
import { overlapLoads } from "./vector/overlap-loads.js";
import { keepingRounding } from "./vector/shares.js";

export { elementsPerThread, estimateRegisters, ownerOf } from "./describe.js";

/** The builtins of WGSL that are exact enough, wherever their arguments lie. */
const NATIVE: readonly OpDef[] = [
  ...[math.Exp, math.Exp2, math.Log, math.Log2, math.Rsqrt, math.Fma],
  ...[arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI, arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI],
];

function isNative({ def }: Op, module: Module): boolean {
  if (def === arith.MaxNumF || def === arith.MinNumF) return webGpuTargetOf(module).maxIgnoresNaN === true;
  return NATIVE.includes(def);
}

function decodeF16(builder: Builder, bits: Value, module: Module): Value | undefined {
  if (!webGpuTargetOf(module).exactUnpack) return undefined;
  return builder.value(gpu.DecodeF16, [builder.cast(arith.ExtUI, bits, i32)]);
}

function encodeF16(builder: Builder, wide: Value, module: Module): Value | undefined {
  if (!webGpuTargetOf(module).shaderF16) return undefined;
  return builder.cast(arith.TruncI, keepingRounding(builder, builder.value(gpu.EncodeF16, [wide])), i16);
}

export const gpuStages: TargetStages = {
  layout: [
    trustSignature,
    refuseUnsupported,
    resolveAddresses,
    cutKernel,
    chooseThreads,
    balanceThreads,
    chunkTiles,
    useMatrixUnits,
    prefetch,
    assignLayouts,
  ],
  vector: [assignBindings, overlapLoads, makeUniform, orderAccesses, distribute, cleanup],
  low: [
    expandPacking,
    lowerNarrowFloats({ decodeF16, encodeF16 }),
    keepNaN,
    expandMath({ isNative }),
    widenNarrowInts,
    splitI64,
    cleanup,
    splitVectors,
    allocateShared,
    placeBarriers,
    delayPrefetch,
  ],
};
