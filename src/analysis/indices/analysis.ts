import { MAX_PROGRAMS } from "../../abi/limits.js";
import {
  constantOf,
  elementOf,
  generate,
  gpu,
  incomingValues,
  type Module,
  numberOf,
  type Op,
  type OpOf,
  type Shape,
  scf,
  shapeOf,
  sourceAxes,
  stridesOf,
  type Type,
  tt,
  type Value,
  vector,
  view,
} from "../../ir/index.js";
import { sourcesFirst } from "../slice.js";
import { type Affine, AffineForms } from "./affine.js";
import { divisorOfResult } from "./divisors.js";
import {
  bitCount,
  commonFacts,
  divisorOver,
  fullRange,
  type IndexFacts,
  LARGEST,
  lowestBit,
  type Range,
  type Step,
  stepOf,
} from "./facts.js";
import { rangeIn, rangeOfResult } from "./ranges.js";
import { type Leniency, stepsOfResult, validStep } from "./steps.js";

/** Along an axis, each aligned stretch of `length` lanes goes up by `step` from lane to lane. */
export interface Run {
  readonly length: number;
  readonly step: number;
}

/**
 * All that is known about the integers of a kernel, and about which lanes of any tile are equal. It works out only what
 * it is asked, so it also answers for values that are built later.
 */
export class IndexAnalysis {
  readonly #known = new Map<Value, IndexFacts>();
  readonly #forms = new AffineForms(this);

  constructor(
    private readonly module: Module,
    private readonly leniency: Leniency = {},
  ) {}

  of(value: Value): IndexFacts {
    if (!this.#known.has(value)) this.#solve(sourcesFirst(value, sourcesOf, this.#known));
    return this.#known.get(value) as IndexFacts;
  }

  /** The largest power of two that is known to divide every lane. For an array it divides the byte address. */
  divisor(value: Value): number {
    return divisorOver(this.of(value));
  }

  range(value: Value): Range {
    return this.of(value);
  }

  /** The longest runs along an axis. A length of 1 means none. */
  run(value: Value, axis: number): Run {
    const { steps } = this.of(value);
    const along = positionsOfAxis(shapeOf(value.type), axis).map((bit) => steps[bit]);
    const step = along[0] ?? 0;
    const end = along.findIndex((each, place) => each !== step * 2 ** place);
    return { length: 2 ** (end < 0 ? along.length : end), step };
  }

  /** The tile as an offset and strides, which may be known only at run time. */
  affine(value: Value): Affine {
    return this.#forms.of(value);
  }

  /** A carried value starts out as its first input, and loses what its loop does not keep true. */
  #solve(values: readonly Value[]): void {
    const inputs = values.map((value) => (counterLoop(value) ? undefined : incomingValues(value)));
    for (let isFirst = true, changed = true; changed; isFirst = false) {
      changed = isFirst && inputs.some(Boolean);
      for (const [place, value] of values.entries()) {
        const before = this.#known.get(value);
        const facts = this.#derive(value, inputs[place], before);
        changed ||= !isFirst && !sameFacts(facts, before);
        if (facts) this.#known.set(value, facts);
      }
    }
  }

  /** Gives nothing while a loop has not come round to the value. */
  #derive(value: Value, inputs: readonly Value[] | undefined, before: IndexFacts | undefined): IndexFacts | undefined {
    const sources = (inputs ?? sourcesOf(value)).map((source) => this.#known.get(source));
    const reached = sources.filter((facts) => facts !== undefined);
    if (inputs) return reached.length > 0 ? merged(value.type, reached, before) : undefined;
    if (reached.length < sources.length) return undefined;
    if (counterLoop(value)) return counterFacts(value.type, reached);
    if (value.op) return this.#factsOfResult(value, value.op, reached);
    const isParameter = value.owner === this.module.body;
    const divisor = isParameter ? this.module.parameterAttrs(value.index)["tt.divisibility"] : undefined;
    return { ...unknown(value.type), divisor: lowestBit(divisor ?? 1) };
  }

  #factsOfResult(value: Value, op: Op, operands: readonly IndexFacts[]): IndexFacts {
    const { type } = value;
    const { maxPrograms = MAX_PROGRAMS } = this.module.attrs;
    const constant = constantOf(value);
    if (constant !== undefined) {
      const steps = stepsBy(type, () => 0);
      if (elementOf(type).kind !== "int") return { ...unknown(type), steps };
      const range = rangeIn(type, { min: Number(constant), max: Number(constant) });
      return { min: range.min, max: range.max, steps, divisor: lowestBit(constant) };
    }
    if (op.is(tt.ProgramId)) return { ...unknown(type), min: 0, max: maxPrograms - 1 };
    if (op.is(tt.NumPrograms)) return { ...unknown(type), min: 1, max: maxPrograms };
    if (op.is(tt.MakeRange)) {
      const { start, end } = op.attrs;
      const { min, max } = rangeIn(type, { min: start, max: end - 1 });
      return { min, max, steps: stepsBy(type, (bit) => 2 ** bit), divisor: lowestBit(start) };
    }
    if (operands.length === 0) return unknown(type);
    if (op.is(view.Make)) return placeFacts(op, operands);
    if (op.is(view.Window)) {
      const equal = Math.min(...operands.map(({ divisor }) => divisor));
      return { ...unknown(type), steps: stepsBy(type, (bit) => (2 ** bit < equal ? 0 : undefined)) };
    }
    if (movesLanes(op)) return rearranged(operands[0], op.source.type, type, sourceAxes(op));
    const steps = stepsOfResult(op, operands, this.leniency);
    const divisors = operands.map((operand) => divisorOver(operand, (bit) => steps[bit] === undefined));
    const { min, max } = rangeOfResult(op, operands, maxPrograms);
    return { min, max, steps, divisor: divisorOfResult(op, divisors) };
  }
}

const movesLanes = (op: Op): boolean => op.has("rearranges") || op.is(gpu.ConvertLayout) || op.is(vector.Splat);

/** The loop whose counter this is. */
function counterLoop(value: Value): OpOf<typeof scf.For> | undefined {
  const loop = value.op ? undefined : value.block?.parent;
  return loop?.is(scf.For) && value.index === 0 ? loop : undefined;
}

/** The values whose facts tell something about this one. A load is a function of its place, lane by lane. */
function sourcesOf(value: Value): readonly Value[] {
  const loop = counterLoop(value)?.named;
  if (loop) return [loop.start, loop.end, loop.step];
  const { op } = value;
  if (!op || op.regions.length > 0) return incomingValues(value) ?? [];
  const isLanewise = op.is(view.Load) ? !op.attrs.isVolatile : op.has("elementwise") && op.has("pure");
  return isLanewise || movesLanes(op) || op.is(view.Make) || op.is(view.Window) ? op.operands : [];
}

const stepsBy = (type: Type, step: (bit: number) => Step): Step[] => generate(bitCount(type), step);

function unknown(type: Type): IndexFacts {
  const { min, max } = fullRange(type);
  return { min, max, steps: stepsBy(type, () => undefined), divisor: 1 };
}

function sameFacts(a: IndexFacts | undefined, b: IndexFacts | undefined): boolean {
  if (!a || !b) return a === b;
  return (
    a.min === b.min && a.max === b.max && a.divisor === b.divisor && a.steps.every((step, bit) => step === b.steps[bit])
  );
}

/** A range that grows from one trip to the next may go on growing. */
function merged(type: Type, inputs: readonly IndexFacts[], before: IndexFacts | undefined): IndexFacts {
  const facts = commonFacts(before ? [before, ...inputs] : inputs);
  return before && (facts.min < before.min || facts.max > before.max) ? { ...facts, ...fullRange(type) } : facts;
}

function counterFacts(type: Type, [start, end, step]: readonly IndexFacts[]): IndexFacts {
  const divisor = Math.min(start.divisor, step.divisor);
  const last = Math.max(start.min, Math.floor((end.max - 1) / divisor) * divisor);
  const { min, max } = rangeIn(type, { min: start.min, max: last });
  return { min, max, steps: [], divisor };
}

/** The places in the row-major index of the bits that count along an axis. */
function positionsOfAxis(shape: Shape, axis: number): number[] {
  const first = Math.log2(stridesOf(shape)[axis]);
  return generate(Math.log2(shape[axis]), (place) => first + place);
}

/** The facts of a tile whose axes run along `axes` of the source. With none, it keeps the order of its lanes. */
function rearranged(facts: IndexFacts, source: Type, result: Type, axes: readonly number[] | undefined): IndexFacts {
  if (!axes) return facts;
  const [from, to] = [shapeOf(source), shapeOf(result)];
  const steps = stepsBy(result, () => 0);
  for (const [axis, own] of axes.entries()) {
    if (!(from[own] > 1)) continue;
    const sources = positionsOfAxis(from, own);
    for (const [place, bit] of positionsOfAxis(to, axis).entries()) steps[bit] = facts.steps[sources[place]];
  }
  return { ...facts, steps };
}

function placeFacts({ result }: Op, [, offset, ...terms]: readonly IndexFacts[]): IndexFacts {
  const { strides, indices } = view.partsOf(result);
  const shape = shapeOf(result.type);
  const ramps = strides.map((stride, axis): IndexFacts => {
    const [known, along] = [numberOf(stride), positionsOfAxis(shape, axis)];
    const step = (place: number): Step => (known === undefined ? undefined : validStep(known * 2 ** place, 32));
    const steps = stepsBy(result.type, (bit) => (along.includes(bit) ? step(bit - along[0]) : 0));
    return { ...offset, steps, divisor: steps.includes(undefined) ? terms[axis].divisor : LARGEST };
  });
  const gathered = indices.map(({ type }, turn) =>
    rearranged(terms[shape.length + turn], type, result.type, [...shape.keys()]),
  );
  const parts = [offset, ...ramps, ...gathered];
  const steps = stepsBy(result.type, (bit) =>
    validStep(
      parts.reduce((sum, part) => sum + (stepOf(part, bit) ?? Number.NaN), 0),
      32,
    ),
  );
  const divisor = Math.min(...parts.map((part) => divisorOver(part, (bit) => steps[bit] === undefined)));
  return { ...unknown(result.type), steps, divisor };
}
