import { CompileError, type Help, suggestName } from "../../ir/diagnostics.js";
import { formatLocation } from "../../ir/location.js";
import { attempt } from "./budget.js";
import type { Frame } from "./frame.js";
import { fail, PyObject, type PyValue, Unknown } from "./values.js";

/** A variable that was bound inside a loop or in one arm of a branch, and does not outlive it. */
export class OutOfScope extends PyObject {
  constructor(
    readonly description: string,
    /** Computes the value after all, at the place where it is asked for. */
    readonly recover?: () => PyValue,
  ) {
    super();
  }
}

export function lookUp(name: string, frame: Frame): PyValue {
  const { variables } = frame;
  const local = variables.local(name);
  if (local instanceof OutOfScope) {
    if (local.recover) return local.recover();
    fail(
      `'${name}' is not defined here: it is assigned only ${local.description}`,
      `give '${name}' a value before that`,
    );
  }
  if (local !== undefined) return local;
  const global =
    frame.mode !== "host" && !frame.origin.isLibrary ? kernelGlobal(name, frame) : variables.lookup(name, frame);
  return global === undefined ? fail(`'${name}' is not defined`, suggestName(name, variables.names())) : global;
}

/**
 * A kernel's results must not rest on a guess about the host, so the user is asked for such a constant. Functions are
 * exempt: those under an `if` on the hardware or on a version are alternatives for one job.
 */
function kernelGlobal(name: string, frame: Frame): PyValue | undefined {
  const { session } = frame;
  const given = session.globals?.get(name);
  if (given !== undefined) return given;
  session.guess = undefined;
  const value = attempt(() => frame.variables.lookup(name, frame));
  const ask = (why: string, help = howToGive([name])): never => fail(`'${name}' cannot be evaluated: ${why}`, help);
  if (value instanceof CompileError) {
    const { message, location } = value.diagnostic;
    return ask(location ? `${message} (at ${formatLocation(location)})` : message);
  }
  if (value instanceof Unknown) return value.isModule ? value : ask(value.reason, value.help);
  const isCode = value instanceof PyObject && value.isCode;
  return session.guess && !isCode
    ? ask(`only the host can decide the condition at ${formatLocation(session.guess)}`)
    : value;
}

/** The front end does not know who is asking, so this speaks to users of the command line and of the library. */
export function howToGive(names: readonly string[]): Help {
  const flags = names.map((name) => `-D ${name}=VALUE`).join(" ");
  const fields = names.map((name) => `${name}: VALUE`).join(", ");
  const text = `on the command line add ${flags}; in the library, pass { ${fields} } as constexprs or arguments`;
  return { kind: "give-values", text };
}
