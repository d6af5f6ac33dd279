/** Tuples and tensor descriptors as parameters. Each is passed as several plain ones, which are put together on entry. */
import type { ParameterType } from "../../abi/types.js";
import type { Composite } from "../api.js";
import { TensorDescriptor } from "../library/block-pointers.js";
import { checkedShape } from "../lower/shapes.js";
import { Tile } from "../lower/tile.js";
import { type PyValue, tuple } from "../python/values.js";

export type Composites = Readonly<Record<string, Composite>>;

/** The plain parameters that stand for `name`. A descriptor's last stride is always 1, so it is not passed. */
export function partsOf(name: string, composite: Composite): [name: string, type: ParameterType][] {
  if (composite.kind === "tuple") return composite.items.map((type, i) => [`${name}_${i}`, type]);
  const axes = [...composite.block.keys()];
  const sizes = [...axes.map((axis) => `shape${axis}`), ...axes.slice(0, -1).map((axis) => `stride${axis}`)];
  return [[name, `*${composite.element}`], ...sizes.map((size): [string, ParameterType] => [`${name}_${size}`, "i32"])];
}

/** Gives each composite parameter its value, from those of its parts. */
export function assemble(variables: Map<string, PyValue>, composites: Composites): void {
  for (const [name, composite] of Object.entries(composites)) {
    const parts = partsOf(name, composite).map(([part]) => variables.get(part) ?? null);
    const [base, ...sizes] = parts;
    if (composite.kind === "tuple") variables.set(name, tuple(parts));
    else if (base instanceof Tile) {
      const rank = composite.block.length;
      const array = [base, tuple(sizes.slice(0, rank)), tuple([...sizes.slice(rank), 1n]), "zero"];
      variables.set(name, new TensorDescriptor(tuple(array), checkedShape(composite.block)));
    }
  }
}
