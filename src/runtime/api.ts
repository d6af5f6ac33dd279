// The types that users see. They are also the text of an emitted module's `.d.ts`, so they import nothing else.
import type { DType } from "../abi/types.js";

export type TargetName = "wasm" | "webgpu" | "interp";

/** What `read()` gives for each element type. */
export interface ArrayOf {
  fp64: Float64Array;
  fp32: Float32Array;
  fp16: Float32Array;
  bf16: Float32Array;
  fp8e4nv: Float32Array;
  fp8e5: Float32Array;
  i1: Uint8Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
}

/** WebGPU's own types where the application has them, so that one without them can still use the rest. */
type WebGpu<Name extends string> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : object;

export type Numbers = ArrayLike<number> | ArrayLike<bigint> | ArrayLike<boolean>;
export type Bytes = ArrayBufferView | ArrayBuffer;
export type Shape = readonly number[];

/** Some bytes of a buffer. It can stand in a bind group, if `offset` is aligned as the device asks. */
export interface GpuRange {
  readonly buffer: WebGpu<"GPUBuffer">;
  readonly offset: number;
  readonly size: number;
}

/**
 * A row-major array on a device. Reads and writes take their turn among the device's launches.
 * `subarray`, `reshape` and `view` give views: tensors in the same memory, which they do not own.
 */
export interface Tensor<D extends DType = DType> {
  readonly dtype: D;
  readonly length: number;
  readonly shape: Shape;
  read(): Promise<ArrayOf[D]>;
  readBytes(): Promise<Uint8Array>;
  /** Replaces every element. `data` may be reused as soon as the call returns. */
  write(data: Numbers): Promise<void>;
  writeBytes(bytes: Bytes): Promise<void>;
  /** Lends the bytes to `use`, without a copy on WebAssembly. They are valid until it returns or makes a tensor. */
  readInPlace<T>(use: (bytes: Uint8Array) => T): Promise<T>;
  /** The same for writing: `fill` must set every byte. */
  writeInPlace(fill: (bytes: Uint8Array) => void): Promise<void>;
  /** The elements from `start` up to `end`, flat. */
  subarray(start: number, end?: number): Tensor<D>;
  /** The same elements in another shape. One size may be -1. */
  reshape(shape: Shape): Tensor<D>;
  /** The same bits as another type. The result is flat, unless the two types are as wide. */
  view<E extends DType>(dtype: E): Tensor<E>;
  /** Where it lies on a WebGPU device. From here on, work on it is submitted at once, for the application to follow. */
  gpuRange(): Promise<GpuRange>;
  /** Frees the memory once the launches before it are done. Disposing a view frees nothing. */
  dispose(): void;
}

/** A constexpr that JavaScript cannot spell, such as `{ python: "tl.float16" }` or `{ python: "2.0" }`. */
export interface PythonExpression {
  readonly python: string;
}

export type Constexpr = number | bigint | boolean | string | null | PythonExpression | readonly Constexpr[];

/** A scalar of a stated type. */
export interface TypedScalar<D extends DType = DType> {
  readonly value: number | bigint | boolean;
  readonly dtype: D;
}

/** Triton's `TensorDescriptor`. The strides count elements, and the last one is 1. */
export interface TensorDescriptor {
  readonly base: Tensor;
  readonly shape: Shape;
  readonly strides: readonly number[];
  readonly blockShape: Shape;
  readonly padding?: "zero" | "nan";
}

/** A tuple whose items are passed at run time. An array that holds more than constants is one too. */
export interface Tuple {
  readonly items: readonly Argument[];
  /** Those of a named tuple. */
  readonly fields?: readonly string[];
}

export type Argument =
  Tensor | Constexpr | TypedScalar | TensorDescriptor | Tuple | { readonly constexpr: Constexpr } | readonly Argument[];
export type Arguments = Readonly<Record<string, Argument | undefined>>;

/** A launch's arguments and constexprs by name, where the kernel has no type that says what they are. */
// biome-ignore lint/suspicious/noExplicitAny: any other type would make a strict program write `meta.BLOCK!`
export type Meta = Readonly<Record<string, any>>;
export type Grid<M = Meta> = readonly number[] | ((meta: M) => readonly number[]);

/** A kernel from `load`, or from an emitted module. */
export interface Launchable<Args = Arguments, M = Meta> {
  readonly name: string;
  /** These carry types, and are never set. */
  readonly argumentTypes?: Args;
  readonly metaTypes?: M;
}

/** What a function of arrays gives: one result, a tuple of them, or nothing. */
export type Returned = Tensor | Tensor[] | undefined;

/** A `@tilec.jit` function from `load`, or from a module that `--emit js` wrote. */
export interface Callable<Args = Arguments, Result = Returned> {
  readonly name: string;
  /** These carry the types of the arguments and of the result, and are never set. */
  readonly argumentTypes?: Args;
  readonly resultType?: Result;
}

/** Launches that `device.capture` kept. */
export interface Graph {
  /** Runs them again, on the same tensors and scalars. As with a launch, the work may only be queued. */
  run(): Promise<void>;
}

/** A launch that has been compiled, and has not run. */
export interface PreparedLaunch {
  readonly grid: readonly number[];
  /** The tensors that it may write, by name. Item 1 of a tuple `t` is `t_1`. */
  readonly written: Readonly<Record<string, Tensor>>;
  /** Launches it, any number of times. */
  run(): Promise<void>;
}

export interface CacheStats {
  readonly hits: number;
  readonly misses: number;
}

export interface CacheEntry {
  readonly kernel: string;
  /** The types, constexprs and specialisation that this code serves, as text for people. */
  readonly variant: string;
  readonly hits: number;
}

export interface DeviceOptions {
  /** Threads for WebAssembly, the calling one included. The default is the number of cores. */
  readonly threads?: number;
  /** Request and use nothing optional: no relaxed SIMD, no WebGPU feature, no raised limit. */
  readonly portable?: boolean;
  /** The application's own device, which `close()` leaves open. */
  readonly device?: WebGpu<"GPUDevice">;
  /** How many compiled kernels to keep. */
  readonly cacheSize?: number;
  /** Keeps compiled code and tuning between runs: `true`, or in Node a folder. An emitted module has none to keep. */
  readonly persist?: boolean | string;
  /** Compiles prints and assertions too, as only `interp` otherwise has them. An emitted module has neither. */
  readonly debug?: boolean;
  /** Takes each line that a kernel prints, which otherwise goes to the console. */
  readonly onPrint?: (line: string) => void;
}

export interface Device {
  readonly target: TargetName;
  /** The adapter, or the threads and instruction set, as text for people. */
  readonly description: string;
  /** What a WebGPU device runs on. */
  readonly gpuDevice: WebGpu<"GPUDevice"> | undefined;
  /** Copies numbers to the device. Without a `dtype`, a typed array keeps its type and a plain one is `fp32`. */
  tensor(data: Float32Array | readonly number[]): Tensor<"fp32">;
  tensor(data: Int32Array): Tensor<"i32">;
  tensor<D extends DType = DType>(data: Numbers, dtype?: D, shape?: Shape): Tensor<D>;
  zeros(shape: number | Shape): Tensor<"fp32">;
  zeros<D extends DType = "fp32">(shape: number | Shape, dtype?: D): Tensor<D>;
  fromBytes<D extends DType>(bytes: Bytes, dtype: D, shape?: Shape): Tensor<D>;
  /** Adopts a storage buffer, or its first elements, without a copy. The application still owns it. */
  wrap<D extends DType>(buffer: WebGpu<"GPUBuffer">, dtype: D, shape?: number | Shape): Tensor<D>;
  /** Launches run in the order of the calls. The promise may resolve as soon as the work is queued. */
  launch<Args extends Arguments, M = Meta>(
    kernel: Launchable<Args, M>,
    grid: Grid<NoInfer<M>>,
    args: NoInfer<Args>,
  ): Promise<void>;
  /** Runs a `@tilec.jit` function, in its turn among the launches. It gives new tensors, which the caller disposes. */
  call<Args extends Arguments, Result = Returned>(fn: Callable<Args, Result>, args: NoInfer<Args>): Promise<Result>;
  /** Calls `work`, and keeps the launches that are made until it has finished. They also run, as usual. */
  capture(work: () => unknown): Promise<Graph>;
  /** Waits for every launch so far. */
  synchronize(): Promise<void>;
  cacheStats(): CacheStats;
  /** The compiled kernels that the device holds, the most recently used first. */
  cacheEntries(): CacheEntry[];
  close(): Promise<void>;
}
