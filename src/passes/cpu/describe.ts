/** Puts the decisions of the `layout` stage into words, for `tilec explain`. */

import { cpu, type Location, type Module, type Op, type OpOf, type Shape, shapeOf, view } from "../../ir/index.js";
import { arrayOf, isAtomic } from "./layout/accesses.js";
import { LANES } from "./machine.js";
import { blockingOf } from "./vector/matmul.js";

interface TileLayout {
  /** As in `load x_ptr` or `dot`. */
  readonly label: string;
  readonly shape: Shape;
  readonly location?: Location;
  /** Its loop order, its vector axis and where it lives. */
  readonly layout: string;
}

/** Every tile that a module at the `layout` stage loads, stores, keeps or multiplies, in order. */
export function describeLayouts(module: Module): { scratchBytes: number; tiles: TileLayout[] } {
  const tiles = module.body.walk().flatMap((op) => {
    if (op.is(cpu.Matmul)) return describeProduct(op);
    return view.isAccess(op) && op.parent?.is(cpu.Nest) ? describeAccess(op, op.parent) : [];
  });
  // One line of source may have several copies: in each nest that needs it, and in each version of the kernel.
  const distinct = new Map(
    tiles.map((tile) => [[tile.label, tile.shape, tile.location?.start, tile.layout].join(), tile]),
  );
  return { scratchBytes: module.attrs.scratchBytes ?? 0, tiles: [...distinct.values()] };
}

function describeProduct(op: OpOf<typeof cpu.Matmul>): TileLayout {
  const { rows, vectors, lanes } = blockingOf(op);
  const layout = `blocks of ${rows}x${vectors * lanes} sums in registers, the whole in scratch memory`;
  return { label: "dot", shape: shapeOf(op.named.c.type), location: op.location, layout };
}

function describeAccess(
  access: Op,
  { attrs: { order, vectorized, transposing } }: OpOf<typeof cpu.Nest>,
): TileLayout[] {
  const array = arrayOf(view.viewOf(access));
  const isKept = array.definedBy(cpu.Scratch) !== undefined;
  if (isKept && !access.is(view.Store)) return [];
  const verb = isKept ? "keep" : isAtomic(access) ? "atomic" : access.is(view.Load) ? "load" : "store";
  const layout = [
    order.length > 1 && `loops over axes ${order.join(", ")}`,
    vectorized ? `vectors of ${LANES} along axis ${order.at(-1)}` : "one element at a time",
    transposing && `in ${LANES}x${LANES} squares`,
    isKept ? "in scratch memory" : "in registers",
  ];
  const name = array.name?.replace(/_buffer$/, "") ?? (isKept ? "tile" : "memory");
  return [
    {
      label: `${verb} ${name}`,
      shape: shapeOf(view.viewOf(access).type),
      location: access.location,
      layout: layout.filter(Boolean).join("; "),
    },
  ];
}
