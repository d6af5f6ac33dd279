import { WASM_SCRATCH_ALIGNMENT } from "../../abi/compiled.js";
import { MAX_WASM_BYTES } from "../../abi/limits.js";
import { DeviceError, formatBytes, messageOf } from "../errors.js";
import { cdiv, roundUp } from "../numbers.js";
import { addBallast } from "./ballast.js";
import { Gaps, type Span } from "./gaps.js";

const PAGE_BYTES = 65536;
const MAX_PAGES = MAX_WASM_BYTES / PAGE_BYTES;
const MIN_GROWTH_PAGES = 16;

/** A Wasm memory with an allocator. The first page is never handed out. */
export class Heap {
  memory: WebAssembly.Memory;
  /** Views of all of the memory, which are replaced when it grows. */
  bytes!: Uint8Array;
  view!: DataView;
  private readonly gaps = new Gaps();
  /** From here on the memory is known to be zero, so that its pages need no touching. */
  private freshFrom = PAGE_BYTES;

  constructor(private readonly options: { readonly shared: boolean }) {
    this.memory = createMemory(options.shared);
    this.makeViews();
  }

  /** Zeroed, and aligned to a cache line. */
  allocate(byteLength: number): Span {
    const size = roundUp(Math.max(byteLength, 1), WASM_SCRATCH_ALIGNMENT);
    let span = this.gaps.take(size);
    if (!span) {
      this.growFor(size);
      span = this.gaps.take(size) ?? this.gaps.takeTight(size) ?? this.refuse(size);
    }
    this.bytes.fill(0, span.address, Math.min(span.address + size, this.freshFrom));
    this.freshFrom = Math.max(this.freshFrom, span.address + size);
    return span;
  }

  free(span: Span): void {
    this.gaps.give(span);
  }

  /** A kernel is about to run, and a faulty one may write anywhere. */
  expose(): void {
    this.freshFrom = this.bytes.length;
  }

  /** Lets go of the memory, even if the application still holds the device or a tensor. */
  close(): void {
    this.memory = new WebAssembly.Memory({ initial: 0, maximum: 0 });
    this.makeViews();
  }

  /** Each growth can cost a garbage collection, and untouched pages cost nothing, so it grows by half where it can. */
  private growFor(size: number): void {
    const end = this.view.byteLength;
    const pages = end / PAGE_BYTES;
    const needed = cdiv(size - this.gaps.sizeEndingAt(end), PAGE_BYTES);
    const ample = Math.min(Math.max(MIN_GROWTH_PAGES, cdiv(pages, 2)), MAX_PAGES - pages);
    if (needed <= 0 || !(this.tryToGrow(Math.max(needed, ample)) || this.tryToGrow(needed))) return;
    this.makeViews();
    const added = this.view.byteLength - end;
    this.gaps.give({ address: end, size: added });
    if (this.options.shared) addBallast(this.memory, added);
  }

  private tryToGrow(pages: number): boolean {
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }

  private makeViews(): void {
    this.bytes = new Uint8Array(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
  }

  private refuse(size: number): never {
    const used = this.view.byteLength - PAGE_BYTES - this.gaps.bytes;
    throw new DeviceError(
      `out of memory: cannot allocate ${formatBytes(size)} with ${formatBytes(used)} in use; ` +
        `a WebAssembly device holds at most ${formatBytes(MAX_WASM_BYTES)}`,
    );
  }
}

/** A shared memory reserves its maximum at once, which is more than some phones allow. */
function createMemory(shared: boolean): WebAssembly.Memory {
  for (let maximum = MAX_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: 1, maximum, shared });
    } catch (error) {
      if (maximum <= MIN_GROWTH_PAGES) throw new DeviceError(`out of memory: ${messageOf(error)}`);
    }
  }
}
