import type { CacheEntry, CacheStats } from "../api.js";
import type { Executable } from "../engine.js";

const DEFAULT_CACHE_SIZE = 256;

export interface Cached {
  readonly kernel: string;
  readonly variant: string;
  /** Undefined once evicted, so that those who remember the entry hold on to no code. */
  executable: Executable | undefined;
  hits: number;
  lastUse: number;
}

/** Holds on to the code, since other compilations may evict the entry before its launch is made. */
export interface Obtained {
  readonly cached: Cached;
  readonly executable: Executable;
}

export interface Loaded {
  readonly executable: Executable;
  /** An earlier run compiled it, so it counts as a hit. */
  readonly wasStored?: boolean;
}

/** The compiled kernels of one device. Beyond its capacity, the least recently used one goes. */
export class KernelCache {
  private readonly entries = new Map<string, Cached>();
  private hits = 0;
  private misses = 0;

  constructor(private readonly capacity: number = DEFAULT_CACHE_SIZE) {}

  /** The entry under this key, which `load` makes if there is none. */
  async obtain(key: string, about: Pick<Cached, "kernel" | "variant">, load: () => Promise<Loaded>): Promise<Obtained> {
    const known = this.entries.get(key);
    const ready = known && this.reuse(known);
    if (ready) return { cached: known, executable: ready };
    const { executable, wasStored } = await load();
    if (wasStored) this.hits++;
    else this.misses++;
    const entry = { ...about, executable, hits: 0, lastUse: this.hits + this.misses };
    if (this.entries.size >= this.capacity) this.evictOldest();
    this.entries.set(key, entry);
    return { cached: entry, executable };
  }

  /** Counts a hit on an entry that the caller remembered, unless it has been evicted since. */
  reuse(entry: Cached): Executable | undefined {
    if (entry.executable === undefined) return undefined;
    entry.hits++;
    entry.lastUse = ++this.hits + this.misses;
    return entry.executable;
  }

  stats(): CacheStats {
    return { hits: this.hits, misses: this.misses };
  }

  list(): CacheEntry[] {
    const newestFirst = [...this.entries.values()].sort((a, b) => b.lastUse - a.lastUse);
    return newestFirst.map(({ kernel, variant, hits }) => ({ kernel, variant, hits }));
  }

  clear(): void {
    for (const entry of this.entries.values()) entry.executable = undefined;
    this.entries.clear();
  }

  private evictOldest(): void {
    const [key, entry] = [...this.entries].reduce((a, b) => (a[1].lastUse <= b[1].lastUse ? a : b));
    entry.executable = undefined;
    this.entries.delete(key);
  }
}
