export interface Span {
  readonly address: number;
  readonly size: number;
}

interface Gap extends Span {
  /** Its index in its bin. */
  position: number;
}

/** Each power of two has `2 ** FINE_BITS` bins. */
const FINE_BITS = 3;

/** The free spans of a heap, never adjacent. Taking and giving cost the same however many there are. */
export class Gaps {
  /** Their sizes together. */
  bytes = 0;
  private readonly bins: Gap[][] = [];
  private readonly byStart = new Map<number, Gap>();
  private readonly byEnd = new Map<number, Gap>();

  /** Every gap in a later bin is large enough. Of the bin for `size` itself, this tries only the latest. */
  take(size: number): Span | undefined {
    for (let bin = binOf(size); bin < this.bins.length; bin++) {
      const gap = this.bins[bin].at(-1);
      if (gap && gap.size >= size) return this.cut(gap, size);
    }
    return undefined;
  }

  /** Finds what `take` overlooks, by a slow search. */
  takeTight(size: number): Span | undefined {
    const gap = this.bins[binOf(size)]?.find((candidate) => candidate.size >= size);
    return gap && this.cut(gap, size);
  }

  give({ address, size }: Span): void {
    const [before, after] = [this.byEnd.get(address), this.byStart.get(address + size)];
    if (before) this.remove(before);
    if (after) this.remove(after);
    this.add(before?.address ?? address, (before?.size ?? 0) + size + (after?.size ?? 0));
  }

  sizeEndingAt(address: number): number {
    return this.byEnd.get(address)?.size ?? 0;
  }

  private cut(gap: Gap, size: number): Span {
    this.remove(gap);
    if (gap.size > size) this.add(gap.address + size, gap.size - size);
    return { address: gap.address, size };
  }

  private add(address: number, size: number): void {
    const bin = binOf(size);
    while (this.bins.length <= bin) this.bins.push([]);
    const gap = { address, size, position: this.bins[bin].length };
    this.bins[bin].push(gap);
    this.byStart.set(address, gap);
    this.byEnd.set(address + size, gap);
    this.bytes += size;
  }

  private remove(gap: Gap): void {
    const bin = this.bins[binOf(gap.size)];
    const last = bin.pop() as Gap;
    if (last !== gap) {
      last.position = gap.position;
      bin[gap.position] = last;
    }
    this.byStart.delete(gap.address);
    this.byEnd.delete(gap.address + gap.size);
    this.bytes -= gap.size;
  }
}

/** Rises with the size, by its leading bits. */
function binOf(size: number): number {
  if (size >= 2 ** 32) return Infinity;
  const shift = Math.max(0, 31 - FINE_BITS - Math.clz32(size));
  return (shift << FINE_BITS) + (size >>> shift);
}
