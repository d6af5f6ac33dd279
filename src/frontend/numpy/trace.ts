import { array, Block, Builder, CompileError, type Location, type Module, type Value } from "../../ir/index.js";
import type { Frame, Session } from "../python/frame.js";
import { howToGive } from "../python/names.js";
import { fail } from "../python/values.js";
import type { NumpyType } from "./dtypes.js";
import { Ranges } from "./ranges.js";
import type { Storage } from "./storage.js";

/** The function needs the values of these scalar arguments to go on, as a shape does. It is traced again with them. */
export class NeedsValues extends CompileError {
  constructor(
    readonly names: readonly string[],
    location: Location | undefined,
  ) {
    super(`a shape or a decision here depends on the value of ${names.join(" and ")}`, location, howToGive(names));
  }
}

/** The `forall` whose body is being traced. */
export interface OpenLoop {
  /** Those that take more than one value. */
  readonly indices: readonly Value[];
  /** Memory to which several trips may add, as an earlier tracing of the body found. */
  readonly shared: Set<Storage>;
  /** For other memory that the body adds to: which of its axes tell the trips apart. */
  readonly owned: Map<Storage, string>;
}

const traces = new WeakMap<Session, Trace>();

/** One run of a function of arrays through the evaluator, which leaves its operations in a module. */
export class Trace {
  readonly builder: Builder;
  readonly ranges = new Ranges();
  loop: OpenLoop | undefined;
  /** Whole arrays that were read since the last write to any memory. */
  readonly loaded = new Map<Storage, Value>();

  constructor(
    readonly module: Module,
    /** The type in which Python's floats are computed at run time. */
    readonly pythonFloat: NumpyType,
  ) {
    this.builder = new Builder(module.body, undefined, module.kernel.location);
  }

  static find(frame: Frame): Trace | undefined {
    return traces.get(frame.session);
  }

  static of(frame: Frame): Trace {
    return Trace.find(frame) ?? fail("this can be used only in a @tilec.jit function");
  }

  serve(session: Session): void {
    traces.set(session, this);
  }

  /** Builds scalar code, for the body of a `forall` or of a launch. */
  inBody<Result>(build: () => Result, loop: OpenLoop = { indices: [], shared: new Set(), owned: new Map() }): Result {
    this.loop = loop;
    try {
      return build();
    } finally {
      this.loop = undefined;
    }
  }

  /** Builds at the level of arrays, which is just ahead of the open `forall`, if there is one. */
  outside<Result>(build: () => Result): Result {
    const { builder, loop } = this;
    const { location } = builder;
    this.loop = undefined;
    try {
      return builder.within(this.module.body, build);
    } finally {
      builder.location = location;
      this.loop = loop;
    }
  }

  /** Whether the open loop or kernel can use a scalar as it is. Any other gets there through memory. */
  isAtHand(scalar: Value): boolean {
    return scalar.block !== this.module.body || this.argumentsBehind(scalar) !== undefined;
  }

  /** The scalar arguments that a value is computed from, or undefined if it takes arrays or the indices of a loop too. */
  argumentsBehind(value: Value): string[] | undefined {
    const names: string[] = [];
    const found = new Set([value]);
    for (const { owner, index, name } of found) {
      if (owner === this.module.body) names.push(this.module.parameterAttrs(index)["tilec.name"] ?? (name as string));
      else if (owner instanceof Block || !owner.has("pure") || Object.values<unknown>(array).includes(owner.def))
        return;
      else for (const operand of owner.operands) found.add(operand);
    }
    return names;
  }
}
