/** What `tilec explain` knows about a kernel. It is plain data, and `--json` prints it as it is. */
export interface Explanation {
  readonly version: 1;
  readonly kernel: string;
  readonly signature: Readonly<Record<string, string>>;
  /** As Python literals. */
  readonly constexprs: Readonly<Record<string, string>>;
  readonly accesses: readonly AccessExplanation[];
  /** Absent when too few arguments are known to run a program. */
  readonly trace?: Trace;
  readonly work: Work;
  /** Each is absent when its target was not asked for or refuses the kernel, which a warning then says. */
  readonly gpu?: GpuExplanation;
  readonly cpu?: CpuExplanation;
  readonly warnings: readonly string[];
  /** What was assumed, and which arguments would show more. */
  readonly notes: readonly string[];
}

export interface SourceLine {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly text: string;
}

export interface AccessExplanation {
  readonly kind: "load" | "store" | "atomic";
  readonly array: string;
  readonly shape: readonly number[];
  readonly at?: SourceLine;
  readonly pattern: "scalar" | "contiguous" | "strided" | "gather";
  readonly reason: string;
  /** `bounds` is a range along each axis, which costs nothing in a tile that lies wholly inside it. */
  readonly mask: "none" | "bounds" | "general";
  /** One row for each of the first and last programs that reach this access. Empty without a trace. */
  readonly programs: readonly ProgramLanes[];
}

/** The first time that one program makes an access. */
export interface ProgramLanes {
  readonly program: readonly number[];
  /** In elements and in row-major order. `offsets` and `mask` stop after `maxLanes` lanes. */
  readonly offsets: readonly number[];
  readonly mask: readonly boolean[];
  readonly lastOffset: number;
  readonly activeLanes: number;
}

export interface Trace {
  readonly grid: readonly number[];
  readonly programs: number;
  /** How many of them were run. A long launch is sampled. */
  readonly tracedPrograms: number;
  readonly cacheLineBytes: number;
  readonly footprints: readonly ArrayFootprint[];
}

export interface ArrayFootprint {
  readonly array: string;
  /** One entry for each of the first and last programs that touch the array. */
  readonly programs: readonly ProgramFootprint[];
}

export interface ProgramFootprint {
  readonly program: readonly number[];
  /** From the first byte that it touches to the last. */
  readonly spanBytes: number;
  readonly cacheLines: number;
}

/** Enough for the body of a loop to outweigh what is around it, as it does in a launch of any size. */
export const ASSUMED_TRIPS = 64;

export interface Work {
  /**
   * `launch` counts every program, and `sample` scales some of them up to the grid. `program` is one program, read
   * from the code with every lane on and ASSUMED_TRIPS for a loop of unknown length.
   */
  readonly basis: "launch" | "sample" | "program";
  readonly flops: number;
  readonly bytesRead: number;
  readonly bytesWritten: number;
  /** Flops for each byte. */
  readonly intensity: number;
  readonly rooflines: readonly Roofline[];
}

export interface Roofline {
  readonly machine: "cpu" | "gpu";
  /** The intensity from which a typical machine of this kind is limited by compute. */
  readonly ridge: number;
  readonly limit: "memory" | "compute";
}

export interface Budget {
  readonly used: number;
  readonly limit: number;
}

export interface GpuExplanation {
  readonly threads: number;
  /** An estimate of the 32-bit registers that one thread needs at its busiest. */
  readonly registers: Budget;
  readonly workgroupBytes: Budget;
  readonly barriers: number;
  readonly tiles: readonly GpuTile[];
}

/** A tile that is loaded, stored or computed by a dot. */
export interface Tile {
  /** As in `load x_ptr` or `dot`. */
  readonly label: string;
  readonly shape: readonly number[];
  readonly at?: SourceLine;
}

export interface GpuTile extends Tile {
  readonly elementsPerThread: number;
  /** The first thread that holds each element of the tile's leading corner, by row. A 1-D tile is one row. */
  readonly owners: readonly (readonly number[])[];
}

export interface CpuExplanation {
  readonly scratchBytes: number;
  readonly tiles: readonly CpuTile[];
}

export interface CpuTile extends Tile {
  /** Its loop order, its vector axis and where it lives, in words. */
  readonly layout: string;
}
