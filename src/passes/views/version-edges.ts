/**
 * A matmul keeps its edge tiles inside the array with `cols % N`, `minimum(cols, N - 1)` or `where(cols < N, cols, 0)`,
 * which makes a gather of each row. Inner tiles are not changed by that, so they get a contiguous version of the loop.
 *   before:  scf.for ... { view.make %b[%k] strides [%n, %c0] indices [(splat(%start) + range(0, 64)) % splat(%n)] }
 *   after:   scf.if 0 <= %start && %start + 64 <= %n { scf.for ... { view.make %b[%k + %start] strides [%n, %c1] } }
 *            else { the same as before }
 */

import {
  type Affine,
  AffineForms,
  type AffineRule,
  type Formulas,
  IndexAnalysis,
  isFlat,
  numberIn,
  rampAxis,
  splitMask,
  type Term,
} from "../../analysis/index.js";
import { arith, definePass, type Op, type OpDef, type OpOf, scf, shapeOf, type Value, view } from "../../ir/index.js";
import { TermBuilder } from "../build-terms.js";
import { absorbForms } from "./raise-views.js";
import { versionFrom } from "./versioning.js";

export const versionEdges = definePass("version-edges", "Gives inner tiles a contiguous loop.", (module) => {
  const uses = module.body.opsOf(view.Make).flatMap(invariantIndices);
  const forms = new AffineForms(new IndexAnalysis(module), GUESSES);
  const promising = uses.filter(({ index }) => isContiguous(forms.of(index)));
  // One loop only: each further one would double the code again.
  const chosen = promising.filter(({ loop }) => loop === promising[0].loop);
  if (chosen.length === 0) return;

  const formOf = new Map(chosen.map(({ index }) => [index, forms.of(index)]));
  const terms = new TermBuilder();
  // All is built before the loop moves into a branch.
  for (const { offset, strides } of formOf.values()) [offset, ...strides].forEach(terms.build);
  const guards = new Set([...formOf.values()].flatMap((form) => form.guards.map(terms.build)));
  const copies = versionFrom(chosen[0].loop, [...guards]);
  for (const copy of copies.values()) {
    const make = copy.definedBy(view.Make);
    if (make) absorbForms(make, (index) => formOf.get(index), terms);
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
  const isKnownToFail = guards.some((guard) => numberIn(guard) !== undefined);
  return (
    guards.length > 0 && !isKnownToFail && indices.length === 0 && strides.some((stride) => numberIn(stride) === 1)
  );
}

function guarded(form: Affine, guards: readonly Term[]): Affine {
  return { ...form, guards: [...form.guards, ...guards.filter((guard) => numberIn(guard) !== 1)] };
}

/** The form of `ramp`, on the condition that all its lanes lie between zero and `last`. */
function rampUpTo(ramp: Affine, last: Term, op: Op, write: Formulas): Affine | undefined {
  const axis = rampAxis(ramp, 1);
  if (axis === undefined) return undefined;
  const span = shapeOf(op.result.type)[axis] - 1;
  const startsInside = write.compare("ule", ramp.offset, write.add(last, -span));
  return guarded(ramp, [write.compare("sge", last, span), startsInside]);
}

const isPlainScalar = (form: Affine): boolean => isFlat(form) && form.guards.length === 0;

const remainder: AffineRule = ([ramp, modulus], { op, write }) =>
  isPlainScalar(modulus) ? rampUpTo(ramp, write.add(modulus.offset, -1), op, write) : undefined;

const minimum: AffineRule = ([ramp, limit], { op, write }) =>
  isPlainScalar(limit) ? rampUpTo(ramp, limit.offset, op, write) : undefined;

const choiceByWindow: AffineRule = ([, ifTrue], { op, write }) => {
  const [condition] = op.operands;
  const { windows, hasRest } = splitMask(condition);
  if (hasRest) return undefined;
  const shape = shapeOf(op.result.type);
  const isFull = windows.flatMap(({ axis, low, high }) => [
    write.compare("eq", low, 0),
    write.compare("eq", high, shape[axis]),
  ]);
  return guarded(ifTrue, isFull);
};

const GUESSES = new Map<OpDef, AffineRule>([
  [arith.RemSI, remainder],
  [arith.RemUI, remainder],
  [arith.MinSI, minimum],
  [arith.Select, choiceByWindow],
]);
