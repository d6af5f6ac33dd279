/**
 * The row-major position of an element, as a sum over the variables of a kernel's loops.
 *
 * A kernel starts with one variable, which counts the elements that it stores. Views take positions apart with `//` and
 * `%`, and where a divisor fits a variable, the variable splits in two instead. So `x + b` on [8, 100] and [100] has the
 * loops i < 8 and j < 100, and reads `x` at `100 * i + j` and `b` at `j`, while `x + 1` keeps its one loop.
 */
import { elementCount, type Shape, type Value } from "../../ir/index.js";

let variablesMade = 0;

/** Counts from 0 up to `extent`. */
export class Variable {
  readonly kind = "variable";
  readonly id = variablesMade++;
  /** Once it is split, it stands for `outer * inner.extent + inner`. */
  parts: readonly [outer: Variable, inner: Variable] | undefined;

  constructor(
    readonly extent: number,
    /** No split leaves an inner part smaller than this. */
    public grain = 1,
  ) {}

  splitIfItFits(inner: number): void {
    if (
      this.parts ||
      inner < Math.max(2, this.grain) ||
      inner >= this.extent ||
      !Number.isInteger(inner) ||
      this.extent % inner !== 0
    )
      return;
    this.parts = [new Variable(this.extent / inner), new Variable(inner, this.grain)];
  }
}

interface Derived {
  readonly of: Index;
  readonly extent: number;
}

/**
 * A number from 0 up to `extent`. A `window` is another index, in the lanes where that lies in this range: the others
 * are off. A `lookup` is the element of an array of indices.
 */
export type Atom =
  | Variable
  | (Derived & { readonly kind: "quotient" | "remainder"; readonly divisor: number })
  | (Derived & { readonly kind: "window" })
  | (Derived & { readonly kind: "lookup"; readonly indices: Value });

export interface Term {
  readonly atom: Atom;
  readonly step: number;
}

export class Index {
  constructor(
    readonly offset = 0,
    private readonly given: readonly Term[] = [],
  ) {}

  static of(atom: Atom): Index {
    return new Index(0, [{ atom, step: 1 }]);
  }

  /** Each atom once, and split variables as their parts. */
  get terms(): Term[] {
    const merged = new Map<string, Term>();
    const add = (atom: Atom, step: number): void => {
      if (atom.kind === "variable" && atom.parts) {
        add(atom.parts[0], step * atom.parts[1].extent);
        add(atom.parts[1], step);
      } else if (atom.extent > 1) {
        const key = keyOf(atom);
        merged.set(key, { atom, step: step + (merged.get(key)?.step ?? 0) });
      }
    };
    for (const { atom, step } of this.given) add(atom, step);
    return [...merged.values()].filter(({ step }) => step !== 0);
  }

  /** Equal for equal indices, until the next split. */
  get key(): string {
    return [this.offset, ...this.terms.map(({ atom, step }) => `${step}*${keyOf(atom)}`).sort()].join();
  }

  get variables(): Variable[] {
    return [...new Set(this.terms.flatMap(({ atom }) => (atom.kind === "variable" ? atom : atom.of.variables)))];
  }

  get range(): [lowest: number, highest: number] {
    const spans = this.terms.map(({ atom, step }) => step * (atom.extent - 1));
    const end = (pick: typeof Math.min): number => spans.reduce((sum, span) => sum + pick(span, 0), this.offset);
    return [end(Math.min), end(Math.max)];
  }

  /** The variable that it is, if it is nothing else. */
  get variable(): Variable | undefined {
    const [term, ...others] = this.terms;
    const isPlain = this.offset === 0 && others.length === 0 && term?.step === 1;
    return isPlain && term.atom.kind === "variable" ? term.atom : undefined;
  }

  /** The share of the lanes that its windows leave on, roughly. */
  get density(): number {
    return this.terms.reduce((share, { atom }) => {
      if (atom.kind === "variable") return share;
      const [lowest, highest] = atom.of.range;
      const own = atom.kind === "window" ? Math.min(1, atom.extent / (highest - lowest + 1)) : 1;
      return Math.min(share, own * atom.of.density);
    }, 1);
  }

  /** Whether it takes each value from 0 up to `size` exactly once. */
  covers(size: number): boolean {
    let covered = 1;
    for (const { atom, step } of this.terms.toSorted((a, b) => a.step - b.step)) {
      if (atom.kind !== "variable" || step !== covered) return false;
      covered *= atom.extent;
    }
    return this.offset === 0 && covered === size;
  }

  plus(other: Index, factor = 1): Index {
    const added = other.given.map(({ atom, step }) => ({ atom, step: step * factor }));
    return new Index(this.offset + other.offset * factor, [...this.given, ...added]);
  }

  /** The quotient and the remainder, rounded down. */
  divide(divisor: number): [Index, Index] {
    for (const { atom, step } of this.terms) {
      if (atom.kind === "variable" && divisor % step === 0) atom.splitIfItFits(Math.abs(divisor / step));
    }
    const { terms, offset } = this;
    const high = terms.map(({ atom, step }) => ({ atom, step: Math.trunc(step / divisor) }));
    const low = terms.map(({ atom, step }) => ({ atom, step: step % divisor }));
    const carry = Math.floor(new Index(offset, low).range[0] / divisor);
    const [quotient, rest] = [new Index(carry, high), new Index(offset - carry * divisor, low)];
    const extent = Math.floor(rest.range[1] / divisor) + 1;
    if (extent === 1) return [quotient, rest];
    return [
      quotient.plus(Index.of({ kind: "quotient", of: rest, divisor, extent })),
      Index.of({ kind: "remainder", of: rest, divisor, extent: divisor }),
    ];
  }

  /** The position along each axis. */
  unravel(shape: Shape): Index[] {
    if (shape.length <= 1) return shape.map(() => this);
    const [outer, last] = this.divide(shape[shape.length - 1]);
    return [...outer.unravel(shape.slice(0, -1)), last];
  }

  /** The position along one axis, and those in all the axes before and after it. */
  around(shape: Shape, axis: number): Index[] {
    return this.unravel(threeAxes(shape, axis));
  }

  /** The same, counted from `start`, where it lies within `extent` from there. Undefined if it never does. */
  within(start: number, extent: number): Index | undefined {
    const shifted = this.plus(new Index(-start));
    const [lowest, highest] = shifted.range;
    if (highest < 0 || lowest >= extent) return undefined;
    return lowest >= 0 && highest < extent ? shifted : Index.of({ kind: "window", of: shifted, extent });
  }
}

function keyOf(atom: Atom): string {
  if (atom.kind === "variable") return `v${atom.id}`;
  const detail = atom.kind === "lookup" ? atom.indices.serial : atom.kind === "window" ? atom.extent : atom.divisor;
  return `${atom.kind}${detail}(${atom.of.key})`;
}

/** A shape as the size of one axis, between those of all the axes before and after it. */
export function threeAxes(shape: Shape, axis: number): Shape {
  return [elementCount(shape.slice(0, axis)), shape[axis], elementCount(shape.slice(axis + 1))];
}

/** The opposite of `unravel`. */
export function ravel(positions: readonly Index[], shape: Shape): Index {
  return positions.reduce((outer, position, axis) => position.plus(outer, shape[axis]), new Index());
}

/** Where strides lead from a position in `shape`. Axes that follow on in memory are not taken apart. */
export function stride(position: Index, shape: Shape, strides: readonly number[]): Index {
  const runs: { size: number; step: number }[] = [];
  for (const [axis, size] of shape.entries()) {
    if (size === 1) continue;
    const joins = runs.at(-1)?.step === size * strides[axis];
    runs.push({ size: size * (joins ? (runs.pop()?.size ?? 1) : 1), step: strides[axis] });
  }
  const positions = position.unravel(runs.map(({ size }) => size));
  return positions.reduce((sum, along, run) => sum.plus(along, runs[run].step), new Index());
}

export const volumeOf = (variables: readonly Variable[]): number => elementCount(variables.map(({ extent }) => extent));
