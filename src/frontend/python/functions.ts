import { LIMITS } from "../../ir/limits.js";
import type { ExpressionOf, Parameter, StatementOf } from "../syntax/ast.js";
import { LimitError } from "./budget.js";
import { bindArguments } from "./calls.js";
import { evaluate } from "./expressions.js";
import { Frame, type Moment, type Origin, type Scope, type Session, Variables } from "./frame.js";
import { executeBlock } from "./statements.js";
import { type CallArguments, fail, PyObject, type PyValue } from "./values.js";

/** A `def` or a lambda. Calling it evaluates its body here, where nothing of the host can be reached. */
export class PyFunction<
  Node extends StatementOf<"def"> | ExpressionOf<"lambda"> = StatementOf<"def"> | ExpressionOf<"lambda">,
> extends PyObject {
  constructor(
    readonly node: Node,
    readonly scope: Scope,
    readonly origin: Origin,
    private readonly definedAt?: Moment,
  ) {
    super();
  }

  get name(): string {
    return this.node.kind === "def" ? this.node.name : "<lambda>";
  }

  get description(): string {
    return `the function ${this.name}`;
  }

  /** Sees the names around it as its body does. */
  outerFrame(session: Session): Frame {
    return new Frame(session, "host", this.origin, new Variables(this.scope));
  }

  /** For its defaults and decorators, which see the names as they were when it was defined. */
  definitionFrame(session: Session): Frame {
    return this.outerFrame(session).at(this.definedAt);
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
    const node: StatementOf<"def"> | ExpressionOf<"lambda"> = this.node;
    if (node.kind === "lambda") return evaluate(node.body, this.enter(args, caller, caller.mode));
    if (caller.mode === "kernel" && args.positional.some((value) => value instanceof PyObject && value.isRuntime)) {
      if (!this.origin.isLibrary) fail(`${this.name} is not a jit function`, "decorate it with @triton.jit");
    }
    const completion = executeBlock(node.body, this.enter(args, caller, "host"));
    return completion?.kind === "return" ? completion.value : null;
  }
}
