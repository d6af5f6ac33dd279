/**
 * A matmul keeps its edge tiles inside the array with `cols % N`, `minimum(cols, N - 1)` or `where(cols < N, cols, 0)`,
 * which makes a gather of each row. Inner tiles are not changed by that, so they get a contiguous version of the loop.
 *   before:  scf.for ... { view.make %b[%k] strides [%n, %c0] indices [(splat(%start) + range(0, 64)) % splat(%n)] }
 *   after:   scf.if 0 <= %start && %start + 64 <= %n { scf.for ... { view.make %b[%k + %start] strides [%n, %c1] } }
 *            else { the same as before }
 */

import { Divisibility, splitMask } from "../../analysis/index.js";
import {
  arith,
  type Builder,
  definePass,
  isConstant,
  numberOf,
  type Op,
  type OpOf,
  scf,
  shapeOf,
  type Value,
  view,
} from "../../ir/index.js";
import { type Affine, type AffineRule, affineForms, EXACT_RULES, isFlat, rampAxis } from "./affine.js";
import { absorbForms } from "./raise-views.js";
import { versionFrom } from "./versioning.js";

export const versionEdges = definePass("version-edges", "Gives inner tiles a contiguous loop.", (module) => {
  const uses = module.body.opsOf(view.Make).flatMap(invariantIndices);
  if (uses.length === 0) return;
  const indices = uses.map(({ index }) => index);
  const forms = affineForms(module.body, indices, new Divisibility(module), GUARDED_RULES);
  const promising = uses.filter(({ index }) => isContiguous(forms.get(index) as Affine));
  // One loop only: each further one would double the code again.
  const chosen = promising.filter(({ loop }) => loop === promising[0].loop);
  if (chosen.length === 0) return;

  const formOf = new Map(chosen.map(({ index }) => [index, forms.get(index) as Affine]));
  const copies = versionFrom(chosen[0].loop, [...new Set([...formOf.values()].flatMap(({ guards }) => guards))]);
  for (const copy of copies.values()) {
    const make = copy.definedBy(view.Make);
    if (make) absorbForms(make, (index) => formOf.get(index));
  }
});

/** Each index tile of a view that a loop around it does not change, with the outermost such loop. */
function invariantIndices(make: OpOf<typeof view.Make>): { index: Value; loop: Op }[] {
  return view.partsOf(make.result).indices.flatMap((index) => {
    let loop: Op | undefined;
    for (let op = make.parent; op && !op.encloses(index); op = op.parent) if (op.is(scf.For)) loop = op;
    return loop ? [{ index, loop }] : [];
  });
}

function isContiguous({ strides, indices, guards }: Affine): boolean {
  const isKnownToFail = guards.some((guard) => numberOf(guard) !== undefined);
  return guards.length > 0 && !isKnownToFail && indices.length === 0 && strides.some((stride) => isConstant(stride, 1));
}

function guarded(form: Affine, guards: readonly Value[]): Affine {
  return { ...form, guards: [...form.guards, ...guards.filter((guard) => !isConstant(guard, 1))] };
}

/** The form of `ramp`, on the condition that all its lanes lie between zero and `last`. */
function rampUpTo(ramp: Affine, last: Value, op: Op, builder: Builder): Affine | undefined {
  const axis = rampAxis(ramp, 1);
  if (axis === undefined) return undefined;
  const span = shapeOf(op.result.type)[axis] - 1;
  const startsInside = builder.compare("ule", ramp.offset, builder.sub(last, span));
  return guarded(ramp, [builder.compare("sge", last, span), startsInside]);
}

const isPlainScalar = (form: Affine): boolean => isFlat(form) && form.guards.length === 0;

const remainder: AffineRule = ([ramp, modulus], { op, builder }) =>
  isPlainScalar(modulus) ? rampUpTo(ramp, builder.sub(modulus.offset, 1), op, builder) : undefined;

const minimum: AffineRule = ([ramp, limit], { op, builder }) =>
  isPlainScalar(limit) ? rampUpTo(ramp, limit.offset, op, builder) : undefined;

const choiceByWindow: AffineRule = (forms, context) => {
  const { op, builder } = context;
  const { windows, hasRest } = splitMask(op.operands[0]);
  if (hasRest) return EXACT_RULES.get(arith.Select)?.(forms, context);
  const shape = shapeOf(op.result.type);
  const isFull = windows.flatMap(({ axis, low, high }) => [
    builder.compare("eq", low, 0),
    builder.compare("eq", high, shape[axis]),
  ]);
  return guarded(forms[1], isFull);
};

const GUARDED_RULES = new Map([
  ...EXACT_RULES,
  [arith.RemSI, remainder],
  [arith.MinSI, minimum],
  [arith.Select, choiceByWindow],
]);
