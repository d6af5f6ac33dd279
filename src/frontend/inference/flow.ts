/** A graph of how a kernel's values come about, with no more detail than the types of its parameters need. */
import { type DType, dtypeOf, isArrayType, type ParameterType } from "../../abi/types.js";
import { dataTypeOf } from "../lower/data-types.js";
import { method, Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { isNumber, type Operator, PyObject, type PyValue, Sequence } from "../python/values.js";
import type { ExpressionOf, UnaryOperator } from "../syntax/ast.js";

/** What a use needs of a value, or what an operation gives. */
type Category = "integer" | "float" | "bool" | "pointer";

/**
 * - `sum`: an addition, which may be a pointer plus an offset.
 * - `arithmetic`: any other operation whose result has the common type of its operands.
 * - `choice`: one of its operands, perhaps rearranged.
 * - `bitwise`: integers or bools throughout.
 * - `conversion`: has the class `gives`, whatever its operands have.
 */
type FlowKind =
  "parameter" | "literal" | "load" | "sum" | "arithmetic" | "choice" | "bitwise" | "comparison" | "conversion";

export class FlowGraph {
  /** Every value comes after its operands. */
  readonly values: Flow[] = [];
  readonly needed: Readonly<Record<Category, Set<Flow>>> = {
    integer: new Set(),
    float: new Set(),
    bool: new Set(),
    pointer: new Set(),
  };
  /** A variable before a loop and after a trip, which must have one type. */
  readonly carried: [Flow, Flow][] = [];
  /** Values that must have one type: the arms of a run-time branch, and the factors of a dot. */
  readonly alike: [Flow, Flow][] = [];
  /** An element of an array, and what is written to it. */
  readonly stores: [Flow, Flow][] = [];
  /** The types that parameters are given. */
  readonly given = new Map<Flow, ParameterType>();
  /** The type that a value has if it is an integer at all, where its use rules out `i32`. */
  readonly widths = new Map<Flow, DType>();

  add(kind: FlowKind, operands: readonly PyValue[], gives?: Category): Flow {
    const flow = new Flow(
      this,
      kind,
      operands.flatMap((operand) => this.flowsIn(operand)),
      gives,
    );
    this.values.push(flow);
    return flow;
  }

  need(need: Category, ...values: (PyValue | undefined)[]): void {
    for (const value of values) for (const flow of this.flowsIn(value ?? null)) this.needed[need].add(flow);
  }

  needInteger(type: DType, value: PyValue): void {
    this.need("integer", value);
    if (value instanceof Flow) this.widths.set(value, type);
  }

  match(a: PyValue, b: PyValue): void {
    if (a instanceof Flow && b instanceof Flow) this.alike.push([a, b]);
  }

  load(address: PyValue): Flow {
    this.need("pointer", address);
    return this.add("load", [address]);
  }

  /** The value of a variable that is `a` on one path and `b` on another. */
  join(a: PyValue, b: PyValue): PyValue {
    if (a === b) return a;
    const arePairs = a instanceof Sequence && b instanceof Sequence && a.items.length === b.items.length;
    return arePairs
      ? a.with(a.items.map((item, i) => this.add("choice", [item, b.items[i]])))
      : this.add("choice", [a, b]);
  }

  flowsIn(value: PyValue): Flow[] {
    if (value instanceof Sequence)
      return value.items.flatMap((item) => (item instanceof Sequence ? [] : this.flowsIn(item)));
    if (!isNumber(value)) return value instanceof Flow ? [value] : [];
    return [
      this.add("literal", [], typeof value === "number" ? "float" : typeof value === "bigint" ? "integer" : "bool"),
    ];
  }
}

const KIND_OF_OPERATOR: Readonly<Partial<Record<Operator, FlowKind>>> = {
  "+": "sum",
  "-": "sum",
  "&": "bitwise",
  "|": "bitwise",
  "^": "bitwise",
  and: "bitwise",
  or: "bitwise",
  "<": "comparison",
  "<=": "comparison",
  ">": "comparison",
  ">=": "comparison",
  "==": "comparison",
  "!=": "comparison",
};

/** Stands in for a tile while the kernel is evaluated. It also stands for its own type and shape. */
export class Flow extends PyObject {
  readonly description = "a run-time value";
  /** It comes from an argument or from memory, unlike the answer to a question about a type or a shape. */
  readonly isData: boolean;

  constructor(
    private readonly graph: FlowGraph,
    readonly kind: FlowKind,
    readonly operands: readonly Flow[],
    readonly gives?: Category,
  ) {
    super();
    this.isData = kind === "parameter" || operands.some(({ isData }) => isData);
  }

  override get isRuntime(): boolean {
    return true;
  }

  override binary(operator: Operator, left: PyValue, right: PyValue): Flow {
    const { graph } = this;
    const kind = KIND_OF_OPERATOR[operator] ?? "arithmetic";
    // Types are compared with types, which says nothing about the values.
    if (![left, right].every((operand) => operand instanceof Flow || isNumber(operand)))
      return graph.add("conversion", []);
    const result = graph.add(kind, [left, right], operator === "/" ? "float" : undefined);
    if (["//", "%", "<<", ">>"].includes(operator)) graph.need("integer", result);
    if (operator === "and" || operator === "or") graph.need("bool", result);
    return result;
  }

  override unary(operator: UnaryOperator): Flow {
    const result = this.graph.add(operator === "+" || operator === "-" ? "arithmetic" : "bitwise", [this]);
    if (operator === "not") this.graph.need("bool", result);
    return result;
  }

  override attribute(name: string): PyValue {
    // A branch on a type that is given may be dead.
    const given = this.graph.given.get(this);
    if (given && (isArrayType(given) ? ["element_ty"] : ["dtype", "type"]).includes(name))
      return dataTypeOf(dtypeOf(given));
    if (name === "element_ty") return this.graph.load(this);
    if (["dtype", "type", "scalar", "T", "value"].includes(name)) return this;
    if (["shape", "numel", "primitive_bitwidth"].includes(name)) return this.graph.add("conversion", [], "integer");
    return method(new Native(`tl.${name}`, "", () => null), this);
  }

  override subscript(): Flow {
    return this;
  }

  override call(): Flow {
    return this.graph.add("conversion", []);
  }

  override choose(node: ExpressionOf<"conditional">, frame: Frame): PyValue {
    const [ifTrue, ifFalse] = [evaluate(node.ifTrue, frame), evaluate(node.ifFalse, frame)];
    if (this.isData) this.graph.match(ifTrue, ifFalse);
    return this.graph.join(ifTrue, ifFalse);
  }
}
