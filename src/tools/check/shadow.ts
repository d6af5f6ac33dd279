import type { AccessKind } from "../../backends/interp/index.js";

const KINDS = ["load", "store", "atomic"] as const satisfies readonly AccessKind[];

/** Who touched a place: a program by its number, at the access with the given number. */
export interface Visit {
  readonly kind: AccessKind;
  readonly program: number;
  readonly site: number;
}

/** The kinds of access by another program that each kind races with. */
const RIVALS: Readonly<Record<AccessKind, readonly AccessKind[]>> = {
  load: ["store", "atomic"],
  store: ["store", "load", "atomic"],
  atomic: ["store", "load"],
};

/** For each cell, one more than the number of a program, or zero; and the site of its access. */
interface Visitors {
  readonly programs: Int32Array;
  readonly sites: Int32Array;
}

/**
 * Remembers the first program to load, to store and to update each cell of an array. Programs run one after another,
 * so if any other program has been there, the first was one.
 */
export class Shadow {
  readonly #visitors: Partial<Record<AccessKind, Visitors>> = {};

  constructor(
    private readonly byteLength: number,
    private cellBytes: number,
  ) {}

  /** Records a visit to some bytes, and gives an earlier one by another program that races with it. */
  visit({ kind, program, site }: Visit, offset: number, bytes: number): Visit | undefined {
    if (bytes < this.cellBytes) this.refine(bytes);
    const own = this.visitorsOf(kind);
    let rival: Visit | undefined;
    for (let cell = Math.floor(offset / this.cellBytes); cell * this.cellBytes < offset + bytes; cell++) {
      for (const other of RIVALS[kind]) {
        const earlier = this.#visitors[other];
        if (rival || !earlier?.programs[cell] || earlier.programs[cell] === program + 1) continue;
        rival = { kind: other, program: earlier.programs[cell] - 1, site: earlier.sites[cell] };
      }
      if (own.programs[cell] > 0) continue;
      own.programs[cell] = program + 1;
      own.sites[cell] = site;
    }
    return rival;
  }

  isVisitedBy(kind: AccessKind): boolean {
    return kind in this.#visitors;
  }

  isStored(offset: number): boolean {
    return Boolean(this.#visitors.store?.programs[Math.floor(offset / this.cellBytes)]);
  }

  private visitorsOf(kind: AccessKind): Visitors {
    const cells = this.byteLength / this.cellBytes;
    this.#visitors[kind] ??= { programs: new Int32Array(cells), sites: new Int32Array(cells) };
    return this.#visitors[kind];
  }

  /** Splits the cells, for a kernel that has cast its pointer to a narrower type. */
  private refine(cellBytes: number): void {
    const factor = this.cellBytes / cellBytes;
    const split = (cells: Int32Array): Int32Array =>
      Int32Array.from({ length: cells.length * factor }, (_, cell) => cells[Math.floor(cell / factor)]);
    for (const kind of KINDS) {
      const visitors = this.#visitors[kind];
      if (visitors) this.#visitors[kind] = { programs: split(visitors.programs), sites: split(visitors.sites) };
    }
    this.cellBytes = cellBytes;
  }
}
