/** Decides the types of parameters from a flow graph. Facts spread forward and needs backward, each in one sweep. */
import { type DType, dtypeOf, isArrayType, type ParameterType } from "../../abi/types.js";
import type { Flow, FlowGraph } from "./flow.js";

/** `loaded` is a float only by default, since its array has no type yet. `literal` is an integer constant. */
type Class = "unknown" | "literal" | "integer" | "loaded" | "float";

/** In arithmetic the later class wins. A parameter of unknown type may be a float, so it outranks the integers. */
const RANKS: readonly Class[] = ["literal", "integer", "unknown", "loaded", "float"];

/** One parameter's type may settle another's, which may settle a third. */
const ROUNDS = 2;

const passesOn = ({ kind }: Flow): boolean => ["sum", "arithmetic", "choice", "bitwise"].includes(kind);

export class Solver {
  private readonly pointers: ReadonlySet<Flow>;
  private readonly bools: ReadonlySet<Flow>;
  private integers: ReadonlySet<Flow>;
  private floats: ReadonlySet<Flow> = new Set();
  private readonly widths: ReadonlyMap<Flow, DType>;

  private readonly given: ReadonlyMap<Flow, ParameterType>;

  constructor(private readonly graph: FlowGraph) {
    this.given = graph.given;
    this.pointers = this.findPointers();
    this.bools = this.backward(this.graph.needed.bool, (flow) =>
      flow.kind === "bitwise" || flow.kind === "choice" ? flow.operands : this.arrayOf(flow),
    );
    this.widths = this.findWidths();
    const offsets = [...this.pointers].flatMap((flow) =>
      flow.kind === "sum" ? flow.operands.filter((term) => !this.pointers.has(term)) : [],
    );
    const bits = graph.values.filter((flow) => flow.kind === "bitwise" && !this.bools.has(flow));
    this.integers = this.backward([...this.graph.needed.integer, ...offsets, ...bits], (flow) =>
      this.integerSources(flow),
    );
    for (let round = 0; round < ROUNDS; round++) {
      this.integers = this.backward([...this.integers, ...this.matchedWithIntegers()], (flow) =>
        this.integerSources(flow),
      );
      this.floats = this.backward([...this.graph.needed.float, ...this.mixedWithFloats()], floatSources);
    }
  }

  /** Undefined if nothing says what it is. */
  typeOf(parameter: Flow): ParameterType | undefined {
    const integer = this.widths.get(parameter) ?? "i32";
    const element = this.integers.has(parameter) ? integer : this.bools.has(parameter) ? "i1" : undefined;
    if (this.pointers.has(parameter)) return `*${element ?? "fp32"}`;
    return element ?? (this.floats.has(parameter) ? "fp32" : undefined);
  }

  /** The values that `start` reaches through `sources`. */
  private backward(start: Iterable<Flow>, sources: (flow: Flow) => readonly Flow[]): Set<Flow> {
    const reached = new Set(start);
    for (const flow of reached) for (const source of sources(flow)) reached.add(source);
    return reached;
  }

  /** The parameters for which `holds`, the casts to pointers, and the sums and choices that they are part of. */
  private forward(holds: (parameter: Flow) => boolean): Set<Flow> {
    const reached = new Set<Flow>();
    for (const flow of this.graph.values) {
      const inherits =
        (flow.kind === "sum" || flow.kind === "choice") && flow.operands.some((operand) => reached.has(operand));
      if (flow.kind === "parameter" ? holds(flow) : inherits || flow.gives === "pointer") reached.add(flow);
    }
    return reached;
  }

  /** Of the terms of an address, the pointer is the one known to be one, or else the leftmost that could be. */
  private findPointers(): Set<Flow> {
    const computed = this.graph.values.filter(
      ({ kind }) => kind === "arithmetic" || kind === "comparison" || kind === "bitwise",
    );
    const numbers = this.backward(
      [...computed.flatMap(({ operands }) => operands), ...this.graph.needed.integer],
      (flow) => (passesOn(flow) ? flow.operands : []),
    );
    const isArray = (parameter: Flow): boolean => this.given.get(parameter)?.startsWith("*") === true;
    const possible = this.forward((parameter) =>
      this.given.has(parameter) ? isArray(parameter) : !numbers.has(parameter),
    );
    const follow = (pick: (terms: Flow[]) => Flow[]): Set<Flow> =>
      this.backward(this.graph.needed.pointer, ({ kind, operands }) => {
        const terms = operands.filter((operand) => possible.has(operand));
        return kind === "choice" ? terms : kind === "sum" ? pick(terms) : [];
      });
    const beyondDoubt = follow((terms) => (terms.length === 1 ? terms : []));
    const certain = this.forward((parameter) => isArray(parameter) || beyondDoubt.has(parameter));
    const addresses = follow((terms) => [...terms.filter((term) => certain.has(term)), ...terms].slice(0, 1));
    return this.forward((parameter) => isArray(parameter) || addresses.has(parameter));
  }

  /** The arrays whose elements reach, with no cast on the way, a use that fixes their width. */
  private findWidths(): Map<Flow, DType> {
    const widths = new Map(this.graph.widths);
    for (const [flow, type] of widths) {
      for (const source of this.typeSources(flow)) if (!widths.has(source)) widths.set(source, type);
    }
    return new Map([...widths].filter(([flow]) => this.pointers.has(flow)));
  }

  /** A need that reaches a load goes on to the pointer, where it is a need of the elements. */
  private arrayOf(flow: Flow): readonly Flow[] {
    return flow.kind === "load" || this.pointers.has(flow)
      ? flow.operands.filter((operand) => this.pointers.has(operand))
      : [];
  }

  /** The values that `flow` has its type from. */
  private typeSources(flow: Flow): readonly Flow[] {
    return flow.kind === "load" || this.pointers.has(flow) ? this.arrayOf(flow) : passesOn(flow) ? flow.operands : [];
  }

  /** A cast hides the type of a computed value, but one that is applied at once just widens an index. */
  private integerSources(flow: Flow): readonly Flow[] {
    if (flow.kind === "load" || this.pointers.has(flow)) return this.arrayOf(flow);
    if (flow.gives === "float") return [];
    if (passesOn(flow)) return flow.operands.filter((operand) => !this.bools.has(operand));
    return flow.gives === "integer" ? flow.operands.filter(({ kind }) => kind === "load" || kind === "parameter") : [];
  }

  /**
   * What is compared with an integer, stored as one, or must have the type of one. Floats are compared with integer literals all the
   * time, so those count only against scalars.
   */
  private matchedWithIntegers(): Flow[] {
    const classes = this.classify();
    const follows = (flow: Flow, other: Flow): boolean => {
      const [own, against] = [classes.get(flow), classes.get(other)];
      const isScalar = flow.kind === "parameter" || (own === "unknown" && flow.kind !== "load");
      return against === "integer" ? isScalar || own === "loaded" : against === "literal" && isScalar;
    };
    const compared = this.graph.values.flatMap(({ kind, operands: [a, b] }) =>
      kind === "comparison" ? [...(follows(a, b) ? [a] : []), ...(follows(b, a) ? [b] : [])] : [],
    );
    const isInteger = (flow: Flow): boolean =>
      ["literal", "integer"].includes(classes.get(flow) ?? "") && flow.gives !== "bool" && flow.kind !== "comparison";
    const pairs = this.graph.alike.flatMap(([a, b]) => [
      [a, b],
      [b, a],
    ]);
    const matched = [...this.graph.carried, ...pairs].filter(
      ([model]) => isInteger(model) && !this.pointers.has(model),
    );
    const stored = this.graph.stores.filter(
      ([element, value]) => classes.get(element) === "integer" && classes.get(value) === "unknown",
    );
    return [...compared, ...[...stored, ...matched].map(([, other]) => other)];
  }

  private mixedWithFloats(): Flow[] {
    const classes = this.classify();
    const isFloat = (flow: Flow): boolean =>
      !this.pointers.has(flow) && ["float", "loaded"].includes(classes.get(flow) ?? "");
    const meetings = this.graph.values.filter((flow) => passesOn(flow) || flow.kind === "comparison");
    return meetings.flatMap(({ operands }) => (operands.some(isFloat) ? operands : []));
  }

  /** The class of a pointer is that of its elements. */
  private classify(): Map<Flow, Class> {
    const classes = new Map<Flow, Class>();
    for (const flow of this.graph.values) {
      const rank = this.typeSources(flow).reduce(
        (highest, source) => Math.max(highest, RANKS.indexOf(classes.get(source) ?? "unknown")),
        -1,
      );
      classes.set(flow, this.ownClass(flow) ?? RANKS[rank] ?? "unknown");
    }
    return classes;
  }

  private ownClass(flow: Flow): Class | undefined {
    if (flow.kind === "comparison") return "literal";
    if (flow.gives === "pointer") return "unknown";
    if (flow.gives) return flow.gives === "float" ? "float" : flow.kind === "literal" ? "literal" : "integer";
    if (flow.kind !== "parameter") return undefined;
    const type = this.given.get(flow) ?? this.typeOf(flow);
    if (!type || /^[iu]/.test(dtypeOf(type))) return type && "integer";
    return isArrayType(type) && !this.given.has(flow) ? "loaded" : "float";
  }
}

function floatSources(flow: Flow): readonly Flow[] {
  return passesOn(flow) || flow.gives === "float" ? flow.operands : [];
}
