/**
 * Puts every operation into the kernel that computes it. What passes between kernels goes through a temporary.
 *   before:  %y = array.matmul %x, %w             after:  array.fused { ...
 *            %e = math.exp %y                               %y = array.matmul %x, %w
 *            %s = array.reduce %e                           %e = math.exp %y
 *            array.store %result, %s                        array.store %tmp, %e }
 *                                                         array.fused { %e = array.load %tmp; %s = array.reduce %e ... }
 */
import {
  arith,
  array,
  Builder,
  definePass,
  elementOf,
  i1,
  i8,
  type Module,
  named,
  type Op,
  pointerType,
  type ScalarType,
  shapeOf,
  stridesOf,
  type Value,
  withElement,
} from "../../ir/index.js";
import { removeDeadCode } from "../cleanup/dce.js";
import { type Group, groupOps } from "./grouping.js";

export const fuse = definePass(
  "fuse-arrays",
  "Groups operations on arrays into as few kernels as repeat no costly work.",
  (module) => outline(module, true),
);

export const separate = definePass("separate-arrays", "Gives each operation on arrays a kernel of its own.", (module) =>
  outline(module, false),
);

function outline(module: Module, fuses: boolean): void {
  removeDeadCode(module.body);
  const { groups, stored } = groupOps(module, fuses);
  const homes = new Map<Value, Value>();
  const order = new Map(module.body.ops.map((op, time) => [op, time]));
  for (const group of groups.toSorted((a, b) => (order.get(a.root) as number) - (order.get(b.root) as number))) {
    const builder = Builder.before(group.root);
    for (const value of storedBy(group)) {
      const result = stored.get(value)?.named.memory;
      result?.op?.moveBefore(group.root);
      homes.set(value, result ?? allocate(builder, value));
    }
    builder.op(array.Fused, [], {}, [], [builder.region([], () => void fill(builder, group, homes))]);
  }
  for (const op of order.keys()) if (op.is(array.Store)) op.erase();
  removeDeadCode(module.body);
}

/** The root's own comes last. */
const storedBy = ({ root, alsoStores }: Group): Value[] => [...alsoStores.toReversed(), ...root.results];

/** A bool takes a byte. */
const inMemory = ({ type }: Value): ScalarType => (elementOf(type) === i1 ? i8 : elementOf(type));

function allocate(builder: Builder, value: Value): Value {
  return named(
    value.name,
    builder.value(array.Alloc, [], { shape: shapeOf(value.type) }, pointerType(inMemory(value))),
  );
}

function fill(builder: Builder, group: Group, homes: ReadonlyMap<Value, Value>): void {
  const copies = new Map<Value, Value>();
  const own = new Set(group.ops);
  // Loads come where they are first needed, whether of arguments or of temporaries, so that like kernels are equal.
  const provide = (value: Value): void => {
    if (copies.has(value) || !value.op || value.op.is(array.Alloc)) return;
    const home = homes.get(value);
    if (own.has(value.op)) copy(value.op);
    // Only a piece of a concatenation that no lane reads is neither computed nor stored.
    else copies.set(value, home ? load(builder, home, value) : builder.constant(0, value.type));
  };
  const copy = (op: Op): void => {
    builder.location = op.location;
    op.operands.forEach(provide);
    builder.clone(op, copies);
  };
  for (const op of group.ops.toReversed()) if (!op.is(array.Load)) copy(op);
  for (const value of storedBy(group)) {
    provide(value);
    const data = builder.cast(arith.ExtUI, copies.get(value) as Value, inMemory(value));
    builder.op(array.Store, [homes.get(value) as Value, data], { offset: 0, strides: stridesOf(shapeOf(value.type)) });
  }
  if (group.root.is(array.Store)) copy(group.root);
}

function load(builder: Builder, home: Value, value: Value): Value {
  const data = named(value.name, builder.value(array.Load, [home], {}, withElement(value.type, inMemory(value))));
  return data.type === value.type ? data : builder.compare("ne", data, 0);
}
