import { formatAttr } from "./attributes.js";
import { demand, demandTypes, RuleViolation, type TypeConstraint } from "./constraints.js";
import type { Block, Op, Value } from "./core.js";
import { inferTypes, typesOf } from "./definition.js";
import { tt } from "./dialects/index.js";
import type { Module, Stage } from "./module.js";
import { isLegal } from "./stages.js";

export interface Violation {
  readonly op: Op;
  readonly message: string;
}

/**
 * The first broken invariant of the module, if there is one:
 * - every operand is defined earlier in the same block or an enclosing one, and knows of its user;
 * - every region ends in a terminator, and has no other;
 * - operands, attributes, results and regions are as the op's definition says;
 * - if a stage has just been `finished`, every op is legal in it.
 */
export function findViolation(module: Module, finished?: Stage): Violation | undefined {
  const visible = new Set<Value>();
  let current: Op | undefined;

  const visit = (block: Block): void => {
    for (const arg of block.args) visible.add(arg);
    for (const op of block.ops) {
      for (const region of op.regions) visit(region);
      current = op;
      verifyPlace(op, block, visible);
      verifyOp(op);
      demand(!finished || isLegal(finished, op.def, typesOf(op.results)), `it is not legal in the ${finished} stage`);
      for (const result of op.results) visible.add(result);
    }
    for (const value of [...block.args, ...block.ops.flatMap((op) => op.results)]) visible.delete(value);
  };

  try {
    visit(module.functions);
    return undefined;
  } catch (error) {
    if (!(error instanceof RuleViolation) || !current) throw error;
    return { op: current, message: `${current.def.name}: ${error.message}` };
  }
}

function verifyPlace(op: Op, block: Block, visible: ReadonlySet<Value>): void {
  demand(block.parent || op.is(tt.Func), "only functions can stand in a module");
  demand(!op.has("terminator") || !op.next, "nothing can follow a terminator");
  op.operands.forEach((operand, index) => {
    demand(visible.has(operand), `operand ${index + 1} is not defined before this use`);
    demand(operand.users.has(op), `operand ${index + 1} does not know of this use`);
  });
  for (const region of op.regions) {
    demand(region.parent === op, "a region belongs to another op");
    demand(region.last?.has("terminator"), "a region lacks its terminator");
  }
}

/** The checks that must pass before an op's type rule may be asked. */
export function verifyInputs({ def, operands, attrs }: Pick<Op, "def" | "operands" | "attrs">): void {
  verifyValues(operands, def.operands, "operands");
  for (const [name, constraint] of Object.entries(def.attrs)) {
    demand(constraint.accepts(attrs[name]), `'${name}' must be ${constraint.description}`);
  }
  for (const [name, attr] of Object.entries(attrs)) {
    // Any op may carry notes whose names have a dialect's prefix.
    const known = attr === undefined || Object.hasOwn(def.attrs, name) || name.includes(".");
    demand(known, `there is no attribute ${formatAttr(name)}`);
  }
}

function verifyOp(op: Op): void {
  const { def } = op;
  verifyInputs(op);
  demand(op.regions.length === (def.regions ?? 0), `it needs ${def.regions ?? 0} regions`);
  if (def.result) verifyValues(op.results, { result: def.result }, "results");
  else demandTypes(typesOf(op.results), inferTypes(def, op.operands, op.attrs), "the results");
  def.verify?.(op);
}

function verifyValues(values: readonly Value[], slots: Readonly<Record<string, TypeConstraint>>, what: string): void {
  let next = 0;
  for (const [name, constraint] of Object.entries(slots)) {
    demand(constraint.count || next < values.length, `'${name}' is missing`);
    const taken = values.slice(next, constraint.count === "variadic" ? undefined : next + 1);
    for (const { type } of taken) {
      demand(constraint.accepts(type), `'${name}' must be ${constraint.description}, not ${type.text}`);
    }
    next += taken.length;
  }
  demand(next === values.length, `it has too many ${what}`);
}
