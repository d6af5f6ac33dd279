/**
 * How much of a dot is worth computing. At the edge of a matrix, the rows and columns that every store masks off are
 * never seen, and beyond the masks of both operands the products are zero.
 */

import { splitMask } from "../../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  isConstant,
  Junction,
  type Op,
  type OpDef,
  type OpOf,
  readsMemory,
  shapeOf,
  sourceAxes,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { ScalarCopier } from "./copy-scalar.js";

/** Each is absent where nothing is known. */
export interface Extents {
  readonly rows?: Value;
  readonly columns?: Value;
  readonly depth?: Value;
}

/** Keeps the search linear in a kernel with a long chain of dots. */
const MAX_STEPS = 200;

/** Builds the bounds in front of each dot, where they are not there yet. */
export function extentsOfDots(body: Block): Map<Op, Extents> {
  const copier = new ScalarCopier(body);
  const extentsOf = (dot: OpOf<typeof tt.Dot>): Extents => {
    const last = shapeOf(dot.result.type).length - 1;
    const [rows, columns] = [last - 1, last].map((axis) => seenExtent(dot, axis, copier));
    const [left, right] = [nonzeroExtent(dot.named.a, last), nonzeroExtent(dot.named.b, last - 1)];
    return { rows, columns, depth: left && right && Builder.before(dot).binary(arith.MaxSI, left, right) };
  };
  return new Map(body.opsOf(tt.Dot).map((dot) => [dot, extentsOf(dot)]));
}

function upperBounds(mask: Value | undefined, axis: number): Value[] {
  const windows = mask ? splitMask(mask).windows : [];
  return windows.filter((window) => window.axis === axis && !window.mayWrap).map(({ high }) => high);
}

const KEEPING_ZERO: readonly OpDef[] = [arith.ExtF, arith.TruncF, arith.ExtSI, arith.SIToFP, tt.FpToFp, tt.Trans];

function nonzeroExtent({ op }: Value, axis: number): Value | undefined {
  const axes = op && KEEPING_ZERO.includes(op.def) && sourceAxes(op);
  if (axes) return nonzeroExtent(op.source, axes[axis]);
  if (!op?.is(view.Load)) return undefined;
  const { mask, other } = op.named;
  return !other || isConstant(other, 0) ? upperBounds(mask, axis)[0] : undefined;
}

/** One axis of a tile. */
type Axis = readonly [tile: Value, axis: number];

/** Follows an axis of the dot's result to the stores that it reaches, and gives a bound that they all have. */
function seenExtent(dot: Op, start: number, copier: ScalarCopier): Value | undefined {
  const reached: Axis[] = [[dot.result, start]];
  let bounds: Value[] | undefined;
  // What a loop carries on may be stored in a later trip, so the bound must be known before the loop.
  let anchor = dot;
  for (const [tile, axis] of reached) {
    const carrier = tile.op ? undefined : tile.block?.parent;
    if (carrier?.encloses(anchor)) anchor = carrier;
    for (const user of tile.users) {
      if (user.is(view.Store) && user.named.mask !== tile) {
        const own = upperBounds(user.named.mask, axis);
        bounds = bounds?.filter((bound) => own.includes(bound)) ?? own;
        continue;
      }
      const next = follow(user, tile, axis);
      if (!next || reached.length > MAX_STEPS) return undefined;
      reached.push(...next.filter(([value, along]) => !reached.some((seen) => seen[0] === value && seen[1] === along)));
    }
  }
  return bounds?.[0] && copier.before(anchor, bounds[0]);
}

/** Where the axis goes, if the user keeps its positions apart. */
function follow(user: Op, tile: Value, axis: number): Axis[] | undefined {
  const axes = user.is(tt.Scan) || readsMemory(user) ? undefined : sourceAxes(user);
  if (axes) {
    const moved = axes.indexOf(axis);
    const isApart = moved >= 0 && shapeOf(user.result.type)[moved] === shapeOf(tile.type)[axis];
    return isApart ? user.results.map((result) => [result, moved]) : undefined;
  }
  if (user.is(tt.Dot)) {
    const last = shapeOf(tile.type).length - 1;
    const isSummed = (user.named.a === tile && axis === last) || (user.named.b === tile && axis === last - 1);
    return isSummed ? undefined : [[user.result, axis]];
  }
  const outputs = Junction.allOf(user.has("terminator") ? (user.parent as Op) : user)
    .flatMap(({ slots }) => slots)
    .flatMap(({ junction, index }) => (junction.inputs(index).includes(tile) ? junction.outputs(index) : []));
  return outputs.length > 0 ? outputs.map((output) => [output, axis]) : undefined;
}
