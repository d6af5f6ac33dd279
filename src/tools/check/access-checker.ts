import { BYTES_PER_ELEMENT, dtypeOf } from "../../abi/types.js";
import {
  type Access,
  type AccessKind,
  type Fault,
  formatIndex,
  formatLane,
  indexOfLane,
  type Observer,
  programAt,
  programNumber,
  shortId,
} from "../../backends/interp/index.js";
import { formatLocation, type Op } from "../../ir/index.js";
import type { LaunchPlan } from "../../jit/index.js";
import { counted } from "../words.js";
import type { Culprit, Finding, FindingKind } from "./report.js";
import { Shadow, type Visit } from "./shadow.js";

/** An array, under the first of its names. */
interface Watched {
  readonly name: string;
  /** Where it lies in the shadow, in bytes. Arrays in one allocation share theirs. */
  readonly start: number;
  readonly length: number;
  readonly elementBytes: number;
  readonly shadow: Shadow;
  written: boolean;
  firstStore?: Op;
  /** The least byte offset of a lane that a store masked off. */
  firstMasked: number;
}

const VERBS = { load: "reads", store: "writes", atomic: "atomically updates" } as const satisfies Record<
  AccessKind,
  string
>;

/** What runs side by side, and the advice for two of them that write one element, or write and read it. */
export interface Wording {
  readonly noun: string;
  readonly conflictHelp: string;
  readonly raceHelp: string;
}

export const PROGRAMS: Wording = {
  noun: "program",
  conflictHelp: "give each program its own elements, as with tl.program_id(0) * BLOCK, or use an atomic",
  raceHelp: "programs run in any order, so what is read depends on it; write to another array, or use two launches",
};

const ORDERED_HELP = "atomics may order the two, but on WebGPU they do not make plain stores visible";

/** Watches a launch in the interpreter for stray accesses, races and elements that are left out. */
export class AccessChecker implements Observer {
  accesses = 0;
  readonly #arrays: readonly (Watched | undefined)[];
  readonly #sites = new Map<Op, number>();
  readonly #findings = new Map<string, Finding>();
  /** Programs that have made an atomic access, and those among them that look at what it gave. */
  readonly #signalling = new Set<number>();
  readonly #listening = new Set<number>();

  constructor(
    protected readonly plan: LaunchPlan,
    private readonly wording = PROGRAMS,
  ) {
    const shadows = new Map<ArrayBufferLike, Shadow>();
    const watched: Watched[] = [];
    this.#arrays = plan.parameters.map(({ name, type, written }, index) => {
      const bytes = plan.values[index];
      if (!(bytes instanceof Uint8Array)) return undefined;
      const elementBytes = BYTES_PER_ELEMENT[dtypeOf(type)];
      const shadow = shadows.get(bytes.buffer) ?? new Shadow(bytes.buffer.byteLength, elementBytes);
      const [start, length] = [bytes.byteOffset, bytes.length / elementBytes];
      const isSame = (other: Watched): boolean =>
        other.shadow === shadow && other.start === start && other.length * other.elementBytes === bytes.length;
      const array = watched.find(isSame) ?? {
        name,
        start,
        length,
        elementBytes,
        shadow,
        written,
        firstMasked: Infinity,
      };
      array.written ||= written;
      shadows.set(bytes.buffer, shadow);
      watched.push(array);
      return array;
    });
  }

  /** The first fault of each kind at each op, in the order in which they happened. */
  findings(): Finding[] {
    const unwritten = [...new Set(this.#arrays)].flatMap((array) => (array && this.neverWritten(array)) ?? []);
    return [...this.#findings.values(), ...unwritten];
  }

  fault({ kind, op, program, lane, element, message, location }: Fault): void {
    const culprit = element && { ...element, program: shortId(program, this.plan.grid), lane };
    const help = kind === "out-of-bounds" ? "the mask must turn off every lane that lies outside the array" : undefined;
    this.add(kind, op, () => ({ severity: "error", message, location, culprit, help }));
  }

  access(access: Access): void {
    const { op, kind, arrays, offsets, mask, elementBytes } = access;
    const visit = { kind, program: programNumber(access.program, this.plan.grid), site: this.siteOf(op) };
    for (let lane = 0; lane < offsets.length; lane++) {
      const array = this.#arrays[arrays[lane]];
      if (mask && !mask[lane]) {
        if (array && kind === "store") array.firstMasked = Math.min(array.firstMasked, offsets[lane]);
        continue;
      }
      this.accesses++;
      if (!array || offsets[lane] < 0 || offsets[lane] + elementBytes > array.length * array.elementBytes) continue;
      if (kind === "store") array.firstStore ??= op;
      const rival = array.shadow.visit(visit, array.start + offsets[lane], elementBytes);
      if (rival) this.addRace(access, lane, visit, rival);
    }
    if (kind === "store") this.checkLanesAgree(access);
    if (kind === "atomic") this.#signalling.add(visit.program);
    if (kind === "atomic" && op.result.users.size > 0) this.#listening.add(visit.program);
  }

  private addRace(access: Access, lane: number, own: Visit, rival: Visit): void {
    const bothWrite = own.kind === "store" && rival.kind === "store";
    const ordered = this.#listening.has(own.program) && this.#signalling.has(rival.program);
    const severity = ordered ? "warning" : "error";
    const describe = (): Omit<Finding, "kind"> => {
      const { noun, conflictHelp, raceHelp } = this.wording;
      const culprit = this.culpritOf(access, lane);
      const where = [...this.#sites.keys()][rival.site].location;
      const other = [
        `${noun} ${formatIndex(shortId(programAt(rival.program, this.plan.grid), this.plan.grid))} ${VERBS[rival.kind]} it`,
        bothWrite ? " too" : "",
        where && rival.site !== own.site ? ` at ${formatLocation(where)}` : "",
      ].join("");
      const heading = bothWrite ? `several ${noun}s write the same element` : `a race between ${noun}s`;
      const { program, array, offset } = culprit;
      const message = `${heading}: ${formatLane(program, culprit.lane, noun)} ${VERBS[own.kind]} offset ${offset} of ${array}, and ${other}`;
      const help = ordered ? ORDERED_HELP : bothWrite ? conflictHelp : raceHelp;
      return { severity, message, location: access.op.location, culprit, help };
    };
    this.add(bothWrite ? "write-conflict" : "read-write-race", access.op, describe, severity);
  }

  /** Two lanes of one store that put different values in one element leave either. */
  private checkLanesAgree(access: Access): void {
    const { op, arrays, offsets, mask, values } = access;
    if (!values || offsets.every((offset, lane) => lane === 0 || offset > offsets[lane - 1])) return;
    const firstLanes = new Map<number, number>();
    for (let lane = 0; lane < offsets.length; lane++) {
      if (mask && !mask[lane]) continue;
      const first = firstLanes.get(offsets[lane]) ?? lane;
      firstLanes.set(offsets[lane], first);
      if (!this.#arrays[arrays[lane]] || arrays[first] !== arrays[lane] || Object.is(values[first], values[lane]))
        continue;
      const culprit = this.culpritOf(access, lane);
      const lanes = `${formatLane(culprit.program, culprit.lane)} and lane ${formatIndex(indexOfLane(first, access.shape))}`;
      const message = `${lanes} store different values to offset ${culprit.offset} of ${culprit.array}`;
      const help = "which of them stays depends on the target";
      this.add(
        "write-conflict",
        op,
        () => ({ severity: "warning", message, location: op.location, culprit, help }),
        "lanes",
      );
      return;
    }
  }

  private neverWritten(array: Watched): Finding | undefined {
    const { length, elementBytes, shadow, firstStore } = array;
    // What atomics add to, such as a histogram, is expected to have gaps.
    if (!array.written || shadow.isVisitedBy("atomic")) return undefined;
    let [first, count] = [0, 0];
    for (let element = length - 1; element >= 0; element--) {
      if (shadow.isStored(array.start + element * elementBytes)) continue;
      first = element;
      count++;
    }
    if (count === 0) return undefined;
    const others = count > 1 ? `, nor ${count === 2 ? "is" : "are"} ${counted(count - 1, "later one")}` : "";
    return {
      kind: "never-written",
      severity: "warning",
      message: `element ${first} of ${array.name} is never written${others}`,
      location: firstStore?.location ?? this.plan.module.kernel.location,
      help: first + count === length && first > 0 ? this.whyTailIsLeft(array, first) : undefined,
    };
  }

  private whyTailIsLeft({ name, length, elementBytes, firstMasked }: Watched, first: number): string | undefined {
    const size = this.plan.parameters.find((_, index) =>
      [first, BigInt(first)].some((n) => n === this.plan.values[index]),
    );
    if (size) return `${size.name} is ${first}, and ${name} has ${length} elements`;
    if (firstMasked <= first * elementBytes) return undefined;
    return "the grid may be too small: round it up, as cdiv(n, BLOCK) does and n // BLOCK does not";
  }

  private culpritOf({ program, shape, arrays, offsets, elementBytes }: Access, lane: number): Culprit {
    return {
      program: shortId(program, this.plan.grid),
      lane: indexOfLane(lane, shape),
      array: this.plan.parameters[arrays[lane]].name,
      offset: Math.floor(offsets[lane] / elementBytes),
    };
  }

  private siteOf(op: Op): number {
    const site = this.#sites.get(op) ?? this.#sites.size;
    this.#sites.set(op, site);
    return site;
  }

  /** The copies of an unrolled op share a location, and count as one. */
  protected add(kind: FindingKind, op: Op, describe: () => Omit<Finding, "kind">, variant = ""): void {
    const key = `${kind} ${variant} ${op.location ? `${op.location.source.name} ${op.location.start}` : this.siteOf(op)}`;
    if (!this.#findings.has(key)) this.#findings.set(key, { kind, ...describe() });
  }
}
