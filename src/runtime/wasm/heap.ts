import { WASM_SCRATCH_ALIGNMENT } from "../../abi/compiled.js";
import { MAX_WASM_BYTES } from "../../abi/limits.js";
import { DeviceError, formatBytes, messageOf } from "../errors.js";
import { cdiv, roundUp } from "../numbers.js";

const PAGE_BYTES = 65536;
const MAX_PAGES = MAX_WASM_BYTES / PAGE_BYTES;
/** Growing is slow, so small tensors take it in steps of this many pages. */
const GROWTH_PAGES = 16;

export interface Span {
  readonly address: number;
  readonly size: number;
}

/** A Wasm memory with a first-fit allocator. The first page is never handed out. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  /** Views of all of the memory, which are replaced when it grows. */
  bytes: Uint8Array;
  view: DataView;
  /** In order of address, and never adjacent. */
  private readonly gaps: Span[] = [];

  constructor(options: { readonly shared: boolean }) {
    this.memory = createMemory(options.shared);
    this.bytes = new Uint8Array(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
  }

  /** Zeroed, and aligned to a cache line. */
  allocate(byteLength: number): Span {
    const size = roundUp(Math.max(byteLength, 1), WASM_SCRATCH_ALIGNMENT);
    const freshFrom = this.view.byteLength;
    const found = this.gaps.findIndex((gap) => gap.size >= size);
    if (found < 0) this.growFor(size);
    const index = found < 0 ? this.gaps.length - 1 : found;
    const { address, size: available } = this.gaps[index];
    if (available === size) this.gaps.splice(index, 1);
    else this.gaps[index] = { address: address + size, size: available - size };
    this.bytes.fill(0, address, Math.min(address + size, freshFrom));
    return { address, size };
  }

  free(span: Span): void {
    let first = this.firstGapAfter(span.address);
    let last = first;
    let [start, end] = [span.address, endOf(span)];
    if (first > 0 && endOf(this.gaps[first - 1]) === start) start = this.gaps[--first].address;
    if (this.gaps[last]?.address === end) end = endOf(this.gaps[last++]);
    this.gaps.splice(first, last - first, { address: start, size: end - start });
  }

  private firstGapAfter(address: number): number {
    let [low, high] = [0, this.gaps.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.gaps[middle].address < address) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Leaves a last gap of at least `size` bytes. */
  private growFor(size: number): void {
    const end = this.view.byteLength;
    const lastGap = this.gaps.at(-1);
    const needed = cdiv(size - (lastGap && endOf(lastGap) === end ? lastGap.size : 0), PAGE_BYTES);
    const pages = Math.max(needed, Math.min(GROWTH_PAGES, MAX_PAGES - end / PAGE_BYTES));
    try {
      this.memory.grow(pages);
    } catch {
      const used = end - this.gaps.reduce((sum, gap) => sum + gap.size, PAGE_BYTES);
      throw new DeviceError(
        `out of memory: cannot allocate ${formatBytes(size)} with ${formatBytes(used)} in use; ` +
          `a WebAssembly device holds at most ${formatBytes(MAX_WASM_BYTES)}`,
      );
    }
    this.bytes = new Uint8Array(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
    this.free({ address: end, size: pages * PAGE_BYTES });
  }
}

/** A shared memory reserves its maximum at once, which is more than some phones allow. */
function createMemory(shared: boolean): WebAssembly.Memory {
  for (let maximum = MAX_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: 1, maximum, shared });
    } catch (error) {
      if (maximum <= GROWTH_PAGES) throw new DeviceError(`out of memory: ${messageOf(error)}`);
    }
  }
}

function endOf(span: Span): number {
  return span.address + span.size;
}
