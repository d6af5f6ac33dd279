import { WASM_BLOCK, WASM_SCRATCH_ALIGNMENT, type WasmKernel } from "../../abi/compiled.js";
import type { WasmTarget } from "../../abi/target.js";
import { isArrayType } from "../../abi/types.js";
import type { Arguments, DeviceOptions } from "../api.js";
import type { DeviceTensor } from "../device/tensor.js";
import { type Allocation, andThen, type Engine, type Eventually, type Executable } from "../engine.js";
import { type DeviceError, launchError, messageOf } from "../errors.js";
import type { Host } from "../host/host.js";
import { type GridSize, programCount } from "../launch/grid.js";
import { slotWriterFor, writeGrid } from "../launch/slots.js";
import { roundUp } from "../numbers.js";
import type { Span } from "./gaps.js";
import { Heap } from "./heap.js";
import { ARGUMENT_BLOCK, instantiate } from "./job.js";
import { type Scratch, Timing, type WasmProgram } from "./pool.js";
import { Scheduler } from "./scheduler.js";

const MAX_THREADS = 256;
/** An engine swaps in optimised code only between programs, which is too late where each has this much to work on. */
const LONG_PROGRAM_BYTES = 2 ** 18;
/** With this much in all, a launch would outlast the optimising compiler anyway. */
const LONG_LAUNCH_BYTES = 2 ** 23;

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
    return this.lend(offset, length).slice();
  }

  lend(offset: number, length: number): Uint8Array {
    const start = this.span.address + offset;
    return this.heap.bytes.subarray(start, start + length);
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
  readonly threads: number;
  private readonly heap: Heap;
  /** Frees the memory of tensors that were dropped without `dispose`, once no worker can be using it. */
  private readonly abandoned = new FinalizationRegistry((span: Span) =>
    andThen(this.running, () => this.heap.free(span)),
  );
  private readonly scheduler: Scheduler;
  /** The outcome of the latest launch. */
  private running: Eventually<string | undefined>;
  private scratch: Scratch & Span = { address: 0, size: 0, stride: 0 };

  constructor(
    private readonly host: Host,
    options: DeviceOptions,
    whyNoGpu?: string,
  ) {
    this.threads = host.sharesMemory ? Math.min(options.threads ?? host.cores, MAX_THREADS) : 1;
    const relaxedSimd = !options.portable && hasRelaxedSimd(host);
    this.target = { kind: "wasm", relaxedSimd, sharedMemory: this.threads > 1 };
    this.heap = new Heap({ shared: this.target.sharedMemory });
    this.scheduler = new Scheduler(host, this.heap, this.threads);
    const threads = this.threads === 1 ? "1 thread" : `${this.threads} threads`;
    this.description = `WebAssembly with ${relaxedSimd ? "relaxed SIMD" : "SIMD"}, ${threads}${whyNoGpu ? ` (${whyNoGpu})` : ""}`;
  }

  allocate(byteLength: number): Allocation {
    return new WasmAllocation(this.heap, this.heap.allocate(byteLength), this.abandoned);
  }

  load(kernel: WasmKernel): Executable {
    let prepared: WasmProgram | undefined;
    const programFor = (grid: GridSize, args: Arguments): WasmProgram => {
      prepared ??= this.prepare(kernel, isLong(kernel, grid, args));
      return prepared;
    };
    const writeSlots = slotWriterFor(kernel, WASM_BLOCK.slotBytes);
    const blockBytes = WASM_BLOCK.slots + kernel.parameters.length * WASM_BLOCK.slotBytes;
    const report = (failure: string | undefined): void => {
      if (failure !== undefined) throw trapError(kernel.name, failure);
    };
    const writeBlock = (block: DataView, start: number, grid: GridSize, args: Arguments): void => {
      writeGrid(block, start + WASM_BLOCK.grid, grid);
      writeSlots(block, start + WASM_BLOCK.slots, args, addressOf);
    };
    const execute = (program: WasmProgram, programs: number, timing: Timing, sum: number): Eventually<void> => {
      this.running = this.scheduler.execute(program, programs, this.scratch, timing, sum);
      return andThen(this.running, report);
    };
    const latest = new Timing();
    return {
      parameters: kernel.parameters,
      run: (grid, args) => {
        writeBlock(this.heap.view, ARGUMENT_BLOCK, grid, args);
        return execute(programFor(grid, args), programCount(grid), latest, checksum(this.heap.view, blockBytes));
      },
      keep: (grid, args) => {
        const [block, programs, timing] = [new Uint8Array(blockBytes), programCount(grid), new Timing()];
        writeBlock(new DataView(block.buffer), 0, grid, args);
        const program = programFor(grid, args);
        return () => {
          this.heap.bytes.set(block, ARGUMENT_BLOCK);
          return execute(program, programs, timing, 0);
        };
      },
    };
  }

  synchronize(): void {}

  close(): Eventually<void> {
    this.heap.close();
    return this.scheduler.close();
  }

  private prepare(kernel: WasmKernel, optimized: boolean): WasmProgram {
    try {
      this.reserveScratch(kernel.scratchBytes);
      const binary = kernel.binary as Uint8Array<ArrayBuffer>;
      const module = (optimized && this.host.compileOptimized?.(binary)) || new WebAssembly.Module(binary);
      return { module, run: instantiate(module, this.heap.memory) };
    } catch (error) {
      throw launchError(kernel.name, messageOf(error));
    }
  }

  private reserveScratch(byteLength: number): void {
    if (byteLength <= this.scratch.stride) return;
    const stride = roundUp(byteLength, WASM_SCRATCH_ALIGNMENT);
    const larger = this.heap.allocate(stride * this.threads);
    if (this.scratch.size > 0) this.heap.free(this.scratch);
    this.scratch = { ...larger, stride };
  }
}

function isLong({ parameters }: WasmKernel, grid: GridSize, args: Arguments): boolean {
  const tensors = parameters.filter(({ type }) => isArrayType(type)).map(({ name }) => args[name] as DeviceTensor);
  const bytes = tensors.reduce((sum, { byteLength }) => sum + byteLength, 0);
  return bytes >= Math.min(LONG_PROGRAM_BYTES * programCount(grid), LONG_LAUNCH_BYTES);
}

function checksum(view: DataView, byteLength: number): number {
  let sum = 0;
  for (let at = 0; at < byteLength; at += 4) sum = (Math.imul(sum, 31) + view.getInt32(ARGUMENT_BLOCK + at, true)) | 0;
  return sum;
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
