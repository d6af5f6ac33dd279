// What an access costs in a layout, and the layout that it would choose. These are guesses, and never affect results.

import { allocationOf, IndexAnalysis } from "../../../analysis/index.js";
import { byteSize, elementOf, laneCount, type Module, type Op, shapeOf, view } from "../../../ir/index.js";
import { among, type Bits, bitsOfAxis, combinations, dealBits, type Layout, without } from "../bit-layout.js";
import { accessesByAllocation, suitsHalves } from "../halves.js";
import { alignedRun, consecutiveRun, equalBits, heldRun } from "../runs.js";

/** Memory serves the threads of this many low bits together. It reads whole lines, and writes sectors. */
const COALESCED_BITS = 5;
const LINE_BYTES = 128;
const SECTOR_BYTES = 32;

/** In units of the time for one line. */
const COST = { instruction: 1, gatheredAddress: 2, sector: 0.5, convertedWord: 1, barriers: 8 } as const;
const SLOWDOWN = {
  /** Storing less than a word takes two atomics, for which the threads of one word take turns. */
  parts: 5,
  /** So may each half of a word that turns out not to be aligned. */
  unaligned: 3,
  /** To convert what it has just loaded, a thread must wait for it. */
  afterLoad: 4,
} as const;
/** The stride that is assumed for an axis about which nothing is known, and a step that leaves every cache line. */
const UNKNOWN = 64;
const FAR = 2 ** 24;

/** The bits of a view, axis by axis from the one along which addresses lie closest, and how many bytes each moves. */
interface Distances {
  readonly axes: readonly Bits[];
  readonly bytes: ReadonlyMap<number, number>;
}

export class Traffic {
  readonly #proven: IndexAnalysis;
  readonly #typical: IndexAnalysis;
  readonly #distances = new Map<Op, Distances>();
  /** By allocation. A binding has one type, so none of its accesses moves more at once than its narrowest write. */
  readonly #mostBytes = new Map<number | undefined, number>();
  readonly #inHalves: ReadonlySet<Op>;

  constructor(
    private readonly module: Module,
    private readonly threadBits: number,
  ) {
    this.#proven = new IndexAnalysis(module);
    this.#typical = new IndexAnalysis(module, { ignoreEdges: true });
    this.#inHalves = new Set(
      accessesByAllocation(module)
        .filter((all) => suitsHalves(all, module, this.#proven))
        .flat(),
    );
    for (const write of module.body.walk().filter((op) => view.isAccess(op) && op.has("writes"))) {
      const run = write.is(view.Store) ? alignedRun(write.named.view, this.#proven) : [];
      const bytes = Math.min(Math.max(4, 2 ** run.length * bytesOf(write)), this.#mostBytesOf(write));
      this.#mostBytes.set(allocationOf(module, view.arrayOf(write)), bytes);
    }
  }

  /** The neighbours that one thread would like to move together. Atomics move one word at a time. */
  wantedRun(access: Op): Bits {
    if ((!access.is(view.Load) && !access.is(view.Store)) || this.#inHalves.has(access)) return [];
    const [aligned, least] = [alignedRun(view.viewOf(access), this.#proven), this.#leastRun(access)];
    const run = aligned.slice(0, Math.max(0, Math.log2(this.#mostBytesOf(access) / bytesOf(access))));
    return run.length > least.length ? run : least;
  }

  /** Neighbouring threads at neighbouring places, each with a run of at most `runBits`, and `rowBits` of them to a row. */
  coalescedLayout(access: Op, runBits = Infinity, rowBits?: number): Layout {
    const { axes, bytes } = this.#distancesOf(access);
    const [nearest = [], second = []] = axes;
    const distance = (bit: number): number => bytes.get(bit) || Number.MAX_VALUE;
    const bits = axes.flat().sort((a, b) => distance(a) - distance(b));
    const spare = Math.max(0, bits.length - this.threadBits);
    const run = this.wantedRun(access).slice(0, Math.max(Math.min(spare, runBits), this.#leastRun(access).length));
    if (rowBits !== undefined) {
      const beyond = without(nearest, run).slice(rowBits).reverse();
      return dealBits(bits, [...run, ...beyond.slice(0, Math.max(0, spare - run.length))], this.threadBits);
    }
    // Holding neighbouring rows too lets a thread transpose in its registers, and costs nothing if rows are long.
    const hasLongRows = 2 ** nearest.length * bytesOf(access) >= SECTOR_BYTES;
    const rows = hasLongRows
      ? second.filter((bit) => !run.includes(bit)).slice(0, Math.min(2, Math.max(0, spare - run.length)))
      : [];
    return dealBits(bits, [...run, ...rows], this.threadBits);
  }

  /** The cheaper of the layout that is offered, and the access's own with a conversion. */
  best(access: Op, offered: Layout): { layout: Layout; cost: number } {
    const own = this.coalescedLayout(access);
    const words = 2 ** offered.registers.length * Math.ceil(bytesOf(access) / 4);
    const converting = (COST.convertedWord * words + COST.barriers) * (access.has("writes") ? 1 : SLOWDOWN.afterLoad);
    const [staying, moving] = [this.#cost(access, offered), this.#cost(access, own) + converting];
    const splitsWords = heldRun(this.#leastRun(access), offered).length < this.#leastRun(access).length;
    const isTiny = laneCount(view.viewOf(access)) <= 2 << this.threadBits;
    return !splitsWords && (isTiny || staying <= moving)
      ? { layout: offered, cost: staying }
      : { layout: own, cost: moving };
  }

  #mostBytesOf(access: Op): number {
    return this.#mostBytes.get(allocationOf(this.module, view.arrayOf(access))) ?? Infinity;
  }

  #leastRun(access: Op): Bits {
    return access.is(view.Store) && !this.#inHalves.has(access)
      ? consecutiveRun(access.named.view, 4, this.#proven)
      : [];
  }

  #cost(access: Op, layout: Layout): number {
    const accessed = view.viewOf(access);
    const repeats = access.is(view.Load) ? among(layout.registers, equalBits(accessed, this.#proven)) : [];
    const run = heldRun(this.wantedRun(access), layout);
    const instructions = 2 ** (layout.registers.length - run.length - repeats.length);
    const { bytes } = this.#distancesOf(access);
    const places = combinations(layout.threads.slice(0, COALESCED_BITS).map((bit) => bytes.get(bit) ?? 0));
    const touched = (size: number): number => new Set(places.map((place) => Math.floor(place / size))).size;
    const each = COST.instruction + (view.partsOf(accessed).indices.length > 0 ? COST.gatheredAddress : 0);
    if (!access.has("writes")) return instructions * (each + touched(LINE_BYTES));

    const fillsWords = (bits: Bits): boolean => 2 ** bits.length * bytesOf(access) >= 4;
    const slowdown =
      !fillsWords(run) && !this.#inHalves.has(access)
        ? (SLOWDOWN.parts * new Set(places).size) / touched(4)
        : fillsWords(alignedRun(accessed, this.#proven))
          ? 1
          : SLOWDOWN.unaligned;
    // What a store leaves untouched of a sector has to be merged with it.
    const filled = (new Set(places).size * 2 ** run.length * bytesOf(access)) / SECTOR_BYTES;
    const sectors = touched(SECTOR_BYTES);
    const written = COST.sector * (2 * sectors - Math.min(filled, sectors)) * slowdown;
    return instructions * (each + written);
  }

  #distancesOf(access: Op): Distances {
    const known = this.#distances.get(access);
    if (known) return known;
    const shape = shapeOf(view.viewOf(access).type);
    const { steps } = this.#typical.of(view.viewOf(access));
    const stepOf = (bit: number): number | undefined => steps[Math.log2(bit)];
    const strideOf = (bits: Bits): number => {
      const first = bits.find((bit) => stepOf(bit) !== 0);
      return first === undefined ? Infinity : Math.abs(stepOf(first) ?? UNKNOWN);
    };
    const axes = [...shape.keys()]
      .reverse()
      .map((axis) => bitsOfAxis(shape, axis))
      .filter((bits) => bits.length > 0)
      .sort((a, b) => strideOf(a) - strideOf(b));
    // An axis about which nothing is known is taken to be orderly if it is the nearest. Other unknown steps are long.
    const isOrderly = axes[0]?.every((bit) => stepOf(bit) === undefined);
    const guess = (rank: number): number => (isOrderly && rank < axes[0].length ? 1 : FAR) * 2 ** rank;
    const bytes = new Map(
      axes.flat().map((bit, rank) => [bit, Math.abs(stepOf(bit) ?? guess(rank)) * bytesOf(access)]),
    );
    this.#distances.set(access, { axes, bytes });
    return { axes, bytes };
  }
}

const bytesOf = (access: Op): number => byteSize(elementOf(view.viewOf(access).type));
