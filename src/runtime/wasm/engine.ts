import { WASM_BLOCK, WASM_SCRATCH_ALIGNMENT, type WasmKernel } from "../../abi/compiled.js";
import type { WasmTarget } from "../../abi/target.js";
import type { DeviceOptions } from "../api.js";
import { type Allocation, andThen, type Engine, type Eventually, type Executable } from "../engine.js";
import { type DeviceError, launchError, messageOf } from "../errors.js";
import { programCount } from "../grid.js";
import type { Host } from "../host.js";
import { cdiv, roundUp } from "../numbers.js";
import { slotWriterFor, writeGrid } from "../slots.js";
import type { DeviceTensor } from "../tensor.js";
import { Heap, type Span } from "./heap.js";
import { ARGUMENT_BLOCK, instantiate } from "./job.js";
import { ThreadPool, type WasmProgram } from "./pool.js";

/** Work that takes less than this is done before another thread could be of help. */
const WORTH_SHARING_MS = 0.1;
/** The workers start once there has been this much work worth sharing, so that a short script never pays for them. */
const WORTH_STARTING_MS = 5;
/** A launch that is expected to be short first runs one such part of its grid, to see if that is so. */
const PROBE_PARTS = 8;

const MAX_THREADS = 256;

/** `(func (param v128) (result v128) (f32x4.relaxed_madd (local.get 0) (local.get 0) (local.get 0)))` */
const RELAXED_SIMD_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, 253, 133,
  2, 11,
];

class WasmAllocation implements Allocation {
  readonly aligned = true;

  constructor(
    private readonly heap: Heap,
    readonly span: Span,
    private readonly abandoned: FinalizationRegistry<Span>,
  ) {
    abandoned.register(this, span, this);
  }

  read(offset: number, length: number): Uint8Array {
    const start = this.span.address + offset;
    return this.heap.bytes.slice(start, start + length);
  }

  write(offset: number, bytes: Uint8Array): void {
    this.heap.bytes.set(bytes, this.span.address + offset);
  }

  free(): void {
    this.abandoned.unregister(this);
    this.heap.free(this.span);
  }
}

function addressOf(tensor: DeviceTensor): number {
  return (tensor.allocation as WasmAllocation).span.address + tensor.offset;
}

export class WasmEngine implements Engine<WasmKernel> {
  readonly kind = "wasm";
  readonly target: WasmTarget;
  readonly description: string;
  private readonly threads: number;
  private readonly heap: Heap;
  /** Frees the memory of tensors that were dropped without `dispose`. */
  private readonly abandoned = new FinalizationRegistry((span: Span) => this.heap.free(span));
  private scratch: Span | undefined;
  private scratchStride = 0;
  private pool: ThreadPool | undefined;
  private unsharedMs = 0;

  constructor(
    private readonly host: Host,
    options: DeviceOptions,
  ) {
    this.threads = host.sharesMemory ? Math.min(options.threads ?? host.cores, MAX_THREADS) : 1;
    const relaxedSimd = !options.portable && hasRelaxedSimd(host);
    this.target = { kind: "wasm", relaxedSimd, sharedMemory: this.threads > 1 };
    this.heap = new Heap({ shared: this.target.sharedMemory });
    const threads = this.threads === 1 ? "1 thread" : `${this.threads} threads`;
    this.description = `WebAssembly with ${relaxedSimd ? "relaxed SIMD" : "SIMD"}, ${threads}`;
  }

  allocate(byteLength: number): Allocation {
    return new WasmAllocation(this.heap, this.heap.allocate(byteLength), this.abandoned);
  }

  load(kernel: WasmKernel): Executable {
    const program = this.prepare(kernel);
    const writeSlots = slotWriterFor(kernel, WASM_BLOCK.slotBytes);
    const report = (failure: string | undefined): void => {
      if (failure !== undefined) throw trapError(kernel.name, failure);
    };
    return {
      parameters: kernel.parameters,
      run: (grid, args) => {
        writeGrid(this.heap.view, ARGUMENT_BLOCK + WASM_BLOCK.grid, grid);
        writeSlots(this.heap.view, ARGUMENT_BLOCK + WASM_BLOCK.slots, args, addressOf);
        return andThen(this.execute(program, programCount(grid)), report);
      },
    };
  }

  synchronize(): void {}

  close(): void {
    this.pool?.close();
  }

  private prepare(kernel: WasmKernel): WasmProgram {
    try {
      this.reserveScratch(kernel.scratchBytes);
      const module = new WebAssembly.Module(kernel.binary as Uint8Array<ArrayBuffer>);
      return { module, run: instantiate(module, this.heap.memory), msPerProgram: 0 };
    } catch (error) {
      throw launchError(kernel.name, messageOf(error));
    }
  }

  private reserveScratch(byteLength: number): void {
    if (byteLength <= this.scratchStride) return;
    const stride = roundUp(byteLength, WASM_SCRATCH_ALIGNMENT);
    const larger = this.heap.allocate(stride * this.threads);
    if (this.scratch) this.heap.free(this.scratch);
    this.scratch = larger;
    this.scratchStride = stride;
  }

  /** Gives the cause if a program failed. */
  private execute(program: WasmProgram, end: number): Eventually<string | undefined> {
    const scratch = this.scratch?.address ?? 0;
    let first = 0;
    try {
      if (this.threads > 1 && end > 1) {
        if (!this.pool || program.msPerProgram * end < WORTH_SHARING_MS) first = probe(program, scratch, end);
        const pool = this.poolFor(program.msPerProgram * (end - first));
        if (pool) return pool.share({ program, first, end, scratch, scratchStride: this.scratchStride });
      }
      if (first < end) program.run(ARGUMENT_BLOCK, scratch, first, end);
      return undefined;
    } catch (trap) {
      return messageOf(trap);
    }
  }

  private poolFor(expectedMs: number): ThreadPool | undefined {
    if (expectedMs < WORTH_SHARING_MS) return undefined;
    this.unsharedMs += expectedMs;
    if (this.unsharedMs >= WORTH_STARTING_MS) this.pool ??= new ThreadPool(this.host, this.heap.memory, this.threads);
    return this.pool;
  }
}

/** Runs and times the first few programs, and gives their number. */
function probe(program: WasmProgram, scratch: number, end: number): number {
  const count = cdiv(end, PROBE_PARTS);
  const start = performance.now();
  program.run(ARGUMENT_BLOCK, scratch, 0, count);
  program.msPerProgram = (performance.now() - start) / count;
  return count;
}

function hasRelaxedSimd(host: Host): boolean {
  const validates = (): boolean => WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE));
  if (validates()) return true;
  host.enableRelaxedSimd?.();
  return validates();
}

/** Each engine has its own words for the same trap. */
function trapError(kernel: string, cause: string): DeviceError {
  if (!/out of bounds/i.test(cause)) return launchError(kernel, cause);
  return launchError(kernel, "a memory access is out of bounds; `tilec check` finds the line");
}
