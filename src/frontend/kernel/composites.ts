/** Puts tuples and tensor descriptors together from the plain parameters that they are passed as. */
import { type Composite, type Composites, isComposite, itemName, type Plain, sizeNames } from "../../abi/composites.js";
import { TensorDescriptor } from "../library/block-pointers.js";
import { checkedShape } from "../lower/shapes.js";
import { Tile } from "../lower/tile.js";
import { NamedTuple } from "../python/classes.js";
import { type PyValue, tuple } from "../python/values.js";

export function assemble(variables: Map<string, PyValue>, composites: Composites): void {
  for (const [name, form] of Object.entries(composites)) variables.set(name, assembled(name, form, variables));
}

function assembled(name: string, form: Plain | Composite, variables: ReadonlyMap<string, PyValue>): PyValue {
  const value = variables.get(name) ?? null;
  if (!isComposite(form)) return value;
  if (form.kind === "tuple") {
    const items = form.items.map((item, index) => assembled(itemName(name, index), item, variables));
    return form.fields ? new NamedTuple(form.fields, items) : tuple(items);
  }
  // To heuristics and to type inference, a descriptor is its array.
  if (!(value instanceof Tile)) return value;
  const rank = form.block.length;
  const sizes = sizeNames(name, rank).map((size) => variables.get(size) ?? null);
  const array = [value, tuple(sizes.slice(0, rank)), tuple([...sizes.slice(rank), 1n]), form.padding ?? "zero"];
  return new TensorDescriptor(tuple(array), checkedShape(form.block));
}
