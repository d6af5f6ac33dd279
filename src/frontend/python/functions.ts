import { LIMITS } from "../../ir/limits.js";
import { type ExpressionOf, nodesIn, type Parameter, type StatementOf, textOf } from "../syntax/ast.js";
import { LimitError } from "./budget.js";
import { bindArguments } from "./calls.js";
import { evaluate } from "./expressions.js";
import { Frame, type Moment, type Origin, type Scope, type Session, Variables } from "./frame.js";
import { executeBlock } from "./statements.js";
import { type CallArguments, fail, isRuntime, list, PyObject, type PyValue } from "./values.js";

/** A kernel may pass run-time values to a plain function under one of these decorators. */
const TAKE_TILES = ["constexpr_function", "staticmethod"];

/** A `def` or a lambda. Calling it evaluates its body here, where nothing of the host can be reached. */
export class PyFunction<
  Node extends StatementOf<"def"> | ExpressionOf<"lambda"> = StatementOf<"def"> | ExpressionOf<"lambda">,
> extends PyObject {
  /** The variables that its defaults read may change after it is defined, as a loop's counter does. */
  readonly scopeAtDefinition: Scope;
  private yields: boolean | undefined;

  constructor(
    readonly node: Node,
    readonly scope: Scope,
    readonly origin: Origin,
    private readonly definedAt?: Moment,
  ) {
    super();
    const hasDefaults = node.parameters.some((parameter) => parameter.default);
    this.scopeAtDefinition = hasDefaults && scope instanceof Variables ? scope.snapshot() : scope;
  }

  get name(): string {
    return this.node.kind === "def" ? this.node.name : "<lambda>";
  }

  get description(): string {
    return `the function ${this.name}`;
  }

  /** Goes by how the decorator is spelt, with or without its module. */
  hasDecorator(name: string): boolean {
    return this.node.kind === "def" && this.node.decorators.some((node) => textOf(node).split(".").at(-1) === name);
  }

  /** Sees the names around it as its body does. */
  outerFrame(session: Session): Frame {
    return new Frame(session, "host", this.origin, new Variables(this.scope));
  }

  /** For its defaults and decorators, which see the names as they were when it was defined. */
  definitionFrame(session: Session): Frame {
    return new Frame(session, "host", this.origin, new Variables(this.scopeAtDefinition)).at(this.definedAt);
  }

  defaultOf(parameter: Parameter, session: Session): PyValue | undefined {
    return parameter.default && evaluate(parameter.default, this.definitionFrame(session));
  }

  /** A frame for the body, with the parameters bound. */
  enter(args: CallArguments, caller: Frame, mode: Frame["mode"]): Frame {
    const depth = (caller.call?.depth ?? 0) + 1;
    if (depth > LIMITS.callDepth) {
      const help = "calls are inlined, so a recursion must end on a constexpr condition";
      throw new LimitError(`calls nest deeper than the limit of ${LIMITS.callDepth}`, undefined, help);
    }
    const variables = new Variables(this.scope);
    const { parameters } = this.node;
    for (const [index, value] of bindArguments(this.name, parameters, args).entries()) {
      const bound = value === undefined ? this.defaultOf(parameters[index], caller.session) : value;
      variables.own.set(parameters[index].name, bound ?? null);
    }
    const frame = new Frame(caller.session, mode, this.origin, variables, { from: caller.here, depth }).at(
      caller.moment,
    );
    frame.here = caller.here;
    return frame;
  }

  override call(args: CallArguments, caller: Frame): PyValue {
    const takesTiles = this.origin.isLibrary || TAKE_TILES.some((decorator) => this.hasDecorator(decorator));
    if (this.node.kind === "def" && caller.mode === "kernel" && !takesTiles && args.positional.some(isRuntime)) {
      fail(`${this.name} is not a jit function`, "decorate it with @triton.jit");
    }
    return this.run(args, caller);
  }

  run(args: CallArguments, caller: Frame): PyValue {
    const node: StatementOf<"def"> | ExpressionOf<"lambda"> = this.node;
    if (node.kind === "lambda") return evaluate(node.body, this.enter(args, caller, caller.mode));
    const frame = this.enter(args, caller, "host");
    frame.yielded = [];
    const completion = executeBlock(node.body, frame);
    const returned = completion?.kind === "return" ? completion.value : null;
    return returned === null && this.isGenerator() ? list(frame.yielded) : returned;
  }

  private isGenerator(): boolean {
    this.yields ??= nodesIn(this.node).some(({ kind }) => kind === "yield");
    return this.yields;
  }
}
