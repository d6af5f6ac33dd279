import { MAX_PROGRAMS, MAX_WASM_BYTES } from "../abi/limits.js";

/** Every limit on what tilec accepts. Each is well above what real kernels need, and past it comes a clear refusal. */
export const LIMITS = {
  /** Characters in one source file. */
  sourceLength: 2 ** 21,
  /** Parameters of one kernel. */
  parameters: 512,
  /** Brackets, blocks or chained conditional expressions inside one another. */
  nesting: 100,
  /** Calls inside one another, recursive ones included. */
  callDepth: 64,
  /** Expressions, statements and calls under evaluation at once. */
  evaluationDepth: 500,
  /** Expressions evaluated and values made to lower one kernel, or to evaluate one constant. */
  evaluationSteps: 500_000,
  /** Trips of one `tl.static_range` loop. */
  unrolledTrips: 16_384,
  /** Bits in a compile-time integer. */
  integerBits: 4096,
  /** Items in a compile-time sequence, or characters in a string. */
  sequenceLength: 100_000,
  /** Elements in one tile, as in Triton. */
  tileElements: 2 ** 20,
  /** Axes of one tile. */
  tileAxes: 24,
  /** Brackets or regions inside one another, in IR text. */
  irNesting: 400,
  /** Blocks joined by `cf` branches in one function. */
  irBlocks: 200,
  /** Ops that inlining the calls of IR text may add. */
  inlinedOps: 200_000,
  /** Ops on tiles in a kernel, once unrolled. An access, reduction, scan, dot or math function counts as 24. */
  tileOps: 65_536,
  /** Ops that one pass may build, where a vector op counts once for every four lanes. */
  builtOps: 400_000,
  /** Values that a WebAssembly kernel keeps at once. Engines allow no more locals. */
  wasmLocals: 50_000,
  /** Bytes of WebAssembly for one kernel. Engines allow no larger function. */
  wasmCodeBytes: 7_654_321,
  /** Programs in one launch, over all axes of the grid. */
  programs: MAX_PROGRAMS,
  /** Bytes in all tensors of one WebAssembly device. On WebGPU, each tensor may fill the adapter's largest binding. */
  wasmMemoryBytes: MAX_WASM_BYTES,
} as const;
