/** Evaluates a kernel on stand-ins for its parameters, to see how it uses them. Faults are left for lowering to report. */
import { CompileError } from "../../ir/diagnostics.js";
import { DataType } from "../lower/data-types.js";
import { JitFunction } from "../lower/jit-function.js";
import { isConstexprAnnotation } from "../python/annotations.js";
import { attempt } from "../python/budget.js";
import { Native } from "../python/calls.js";
import { assign, evaluate } from "../python/expressions.js";
import { Frame, type Session, Variables } from "../python/frame.js";
import { type CallArguments, isNumber, isTruthy, PyObject, type PyValue, Sequence, Unknown } from "../python/values.js";
import type { Block, Expression, Statement, StatementOf } from "../syntax/ast.js";
import { Flow, type FlowGraph } from "./flow.js";
import { flowOfCall } from "./functions.js";

/** With `every`, the arms that a constexpr turns off are followed too. */
export type Arms = "live" | "every";

export class Tracer {
  readonly session: Session = { intercept: (callee, args, frame) => this.intercept(callee, args, frame) };
  /** A recursion may have no end that can be seen here, and going round once shows all of its uses. */
  private readonly active = new Set<Block>();

  constructor(
    private readonly graph: FlowGraph,
    private readonly arms: Arms,
  ) {}

  traceKernel({ plain }: JitFunction, parameters: ReadonlyMap<string, PyValue>): void {
    const variables = new Variables(plain.scope);
    for (const [name, value] of parameters) variables.own.set(name, value);
    this.traceBody(plain.node.body, new Frame(this.session, "host", plain.origin, variables));
  }

  private traceBody(body: Block, frame: Frame): PyValue {
    const returned: PyValue[] = [];
    if (!this.active.has(body)) {
      this.active.add(body);
      this.traceBlock(body, frame, returned);
      this.active.delete(body);
    }
    return returned.length === 0 ? this.anything() : returned.reduce((a, b) => this.graph.join(a, b));
  }

  private intercept(callee: PyValue, args: CallArguments, frame: Frame): PyValue | undefined {
    if (callee instanceof JitFunction) {
      const { plain } = callee;
      if (plain.origin.isLibrary) return flowOfCall(this.graph, plain.name, args);
      return this.traceBody(plain.node.body, plain.enter(args, frame, "host"));
    }
    if (callee instanceof DataType)
      return flowOfCall(this.graph, "cast", { ...args, positional: [...args.positional, callee] });
    if (!(callee instanceof Native) || /^tl\.(constexpr|dtype|get_int_dtype)$/.test(callee.name)) return undefined;
    const onTiles =
      /^(min|max|abs|triton\.cdiv)$/.test(callee.name) && args.positional.some((arg) => arg instanceof Flow);
    return onTiles || /^(tl\.|libdevice\.|range$)/.test(callee.name)
      ? flowOfCall(this.graph, callee.name, args)
      : undefined;
  }

  private anything(): Flow {
    return this.graph.add("conversion", []);
  }

  private valueOf(node: Expression, frame: Frame): PyValue {
    const value = attempt(() => evaluate(node, frame));
    return value instanceof CompileError || value instanceof Unknown ? this.anything() : value;
  }

  private assign(target: Expression, value: PyValue, frame: Frame): void {
    if (target.kind === "name") assign(target, value, frame);
    if (target.kind !== "tuple" && target.kind !== "list") return;
    for (const [i, item] of target.items.entries())
      this.assign(item, value instanceof Sequence ? (value.items[i] ?? null) : value, frame);
  }

  /** Says whether the block always returns. */
  private traceBlock(block: Block, frame: Frame, returned: PyValue[]): boolean {
    return block.some((statement) => frame.within(statement, () => this.trace(statement, frame, returned)));
  }

  private trace(statement: Statement, frame: Frame, returned: PyValue[]): boolean {
    switch (statement.kind) {
      case "expression":
        if (statement.value.kind === "call") this.valueOf(statement.value, frame);
        return false;
      case "assign": {
        const value = this.valueOf(statement.value, frame);
        const isRuntime = isNumber(value) && !isConstexprAnnotation(statement.annotation, frame);
        for (const target of statement.targets)
          this.assign(target, isRuntime ? this.graph.flowsIn(value)[0] : value, frame);
        return false;
      }
      case "return":
        if (statement.value) returned.push(this.valueOf(statement.value, frame));
        return true;
      case "if": {
        const test = this.valueOf(statement.test, frame);
        if (test instanceof PyObject || this.arms === "every")
          return this.traceEither(statement, test, frame, returned);
        return this.traceBlock(isTruthy(test) ? statement.body : statement.orElse, frame, returned);
      }
      case "for":
        this.assign(statement.target, this.graph.add("choice", [this.valueOf(statement.iterable, frame)]), frame);
        return this.traceLoop(statement.body, frame, returned);
      case "while":
        this.valueOf(statement.test, frame);
        return this.traceLoop(statement.body, frame, returned);
      default:
        return false;
    }
  }

  private traceLoop(body: Block, frame: Frame, returned: PyValue[]): false {
    const trip = frame.nested();
    this.traceBlock(body, trip, returned);
    for (const [name, after] of trip.variables.own) {
      const before = frame.variables.local(name);
      if (before instanceof Flow && after instanceof Flow) this.graph.carried.push([before, after]);
      frame.variables.own.set(name, before === undefined ? after : this.graph.join(before, after));
    }
    return false;
  }

  private traceEither({ body, orElse }: StatementOf<"if">, test: PyValue, frame: Frame, returned: PyValue[]): boolean {
    const paths = [body, orElse].flatMap((block) => {
      const path = frame.nested();
      return this.traceBlock(block, path, returned) ? [] : [path.variables];
    });
    for (const name of new Set(paths.flatMap(({ own }) => [...own.keys()]))) {
      const values = paths.map((path) => path.local(name)).filter((value) => value !== undefined);
      const [first, second = first] = values;
      if (test instanceof Flow && test.isData) this.graph.match(first, second);
      frame.variables.own.set(name, this.graph.join(first, second));
    }
    return paths.length === 0;
  }
}
