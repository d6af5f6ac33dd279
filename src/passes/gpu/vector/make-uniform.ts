/**
 * Every thread computes the same scalars, but WGSL cannot see that of one that comes from a tile or from writable
 * memory, and refuses a barrier that depends on it. So such a scalar is broadcast before it steers control flow.
 *   before:  %n = tt.reduce %lengths; scf.for %i = %c0 to %n { ... }
 *   after:   %n = tt.reduce %lengths; %u = gpu.uniform %n; scf.for %i = %c0 to %u { ... }
 */
import {
  Builder,
  definePass,
  gpu,
  isScalar,
  Junction,
  type Module,
  type Op,
  scf,
  shaderAttr,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { bindingNumber } from "./assign-bindings.js";

export const makeUniform = definePass("make-uniform", "Broadcasts the scalars that steer control flow.", (module) => {
  const varying = varyingScalars(module);
  for (const op of module.body.walk()) {
    if (isInCombiner(op)) continue;
    for (const value of new Set(op.operands.slice(0, steeringCount(op)))) {
      if (!varying.has(value)) continue;
      const uniform = Builder.before(op).value(gpu.Uniform, [value]);
      op.setOperands(
        op.operands.map((operand, index) => (operand === value && index < steeringCount(op) ? uniform : operand)),
      );
    }
  }
});

/** How many of an op's first operands decide what runs. */
function steeringCount(op: Op): number {
  if (op.is(scf.For)) return 3;
  return op.is(scf.If) || op.is(scf.Condition) ? 1 : 0;
}

/** A combiner runs on each thread's own values, and has no barrier. */
function isInCombiner({ parent }: Op): boolean {
  return parent !== undefined && (parent.is(tt.Reduce) || parent.is(tt.Scan) || isInCombiner(parent));
}

function varyingScalars(module: Module): Set<Value> {
  const bindings = shaderAttr(module, "bindings");
  const ops = module.body.walk();
  const isSource = (op: Op): boolean =>
    view.isAccess(op) ? bindings[bindingNumber(bindings, op)].access !== "read" : op.is(tt.Reduce) || op.is(tt.Unsplat);
  const handedOn = new Map<Value, Value[]>();
  for (const { junction, index } of ops.flatMap(Junction.allOf).flatMap(({ slots }) => slots)) {
    for (const input of junction.inputs(index))
      handedOn.set(input, [...(handedOn.get(input) ?? []), ...junction.outputs(index)]);
  }

  const varying = new Set(ops.filter(isSource).flatMap(({ results }) => results));
  // A set also visits what is added to it meanwhile.
  for (const value of varying) {
    const computed = [...value.users].filter((user) => user.regions.length === 0).flatMap(({ results }) => results);
    for (const next of [...computed, ...(handedOn.get(value) ?? [])]) {
      if (isScalar(next.type) || next.type.kind === "view") varying.add(next);
    }
  }
  return varying;
}
