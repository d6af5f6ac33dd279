/**
 * Turns each access through one of Triton's tensor descriptors or block pointers into one through a masked tile of
 * pointers. A loop or a branch that hands one on gets its scalars instead.
 *   before:  %d = tt.make_tensor_descriptor %x, [%n], [%c1]; %v = tt.descriptor_load %d[%start]
 *   after:   %i = splat(%start) + range(0, 16); %v = tt.load splat(%x) + %i, 0 <= %i && %i < %n, 0
 */
import {
  arith,
  Builder,
  definePass,
  describedTile,
  elementOf,
  i1,
  i64,
  Junction,
  type Op,
  type OpaqueType,
  pointerType,
  type Shape,
  type Slot,
  shapeOf,
  type TensorType,
  type Type,
  tensorType,
  tt,
  updateFloatExtremum,
  type Value,
} from "../../ir/index.js";

/** The array; its sizes and strides in i64; then a block pointer's offsets in i64, or whether a descriptor pads with NaN. */
type Scalars = readonly Value[];

const isDescribed = ({ type }: Value): boolean => describedTile(type) !== undefined;
const tileOf = ({ type }: Value): TensorType => describedTile(type) as TensorType;

export const expandDescriptors = definePass("expand-descriptors", "Turns descriptors into pointers.", ({ body }) => {
  const ops = body.walk().filter(({ operands, results }) => operands.some(isDescribed) || results.some(isDescribed));
  const slots = ops.flatMap((op) => Junction.allOf(op).flatMap(({ slots }) => slots));
  const carried = slots.filter(({ junction, index }) => isDescribed(junction.outputs(index)[0]));
  const scalars = new Map<Value, Scalars>();
  const added = carried.map((slot) => addSlotsFor(slot, scalars));
  const users = ops.filter((op) => op.regions.length === 0 && !op.has("terminator"));
  for (const op of users) expand(op, scalars);
  for (const [at, { junction, index }] of carried.entries()) {
    const inputs = junction.inputs(index).map((input) => scalars.get(input) as Scalars);
    for (const [part, slot] of added[at].entries())
      junction.connect(
        slot,
        inputs.map((input) => input[part]),
      );
  }
  for (const { junction, index } of carried.reverse()) junction.removeSlot(index);
  for (const op of users.reverse()) op.erase();
});

function addSlotsFor({ junction, index }: Slot, scalars: Map<Value, Scalars>): number[] {
  const outputs = junction.outputs(index);
  const { shape, element } = tileOf(outputs[0]);
  const perAxis = shape.map(() => i64);
  const types: Type[] = [
    pointerType(element),
    ...perAxis,
    ...perAxis,
    ...(tt.isBlockPointer(outputs[0].type) ? perAxis : [i1]),
  ];
  const slots = types.map((type) => junction.addSlot(type, outputs[0].name));
  for (const [side, output] of outputs.entries())
    scalars.set(
      output,
      slots.map((slot) => junction.outputs(slot)[side]),
    );
  return slots;
}

const widen = (builder: Builder, integers: Value): Value => builder.cast(arith.ExtSI, integers, i64);

function expand(op: Op, scalars: Map<Value, Scalars>): void {
  const builder = Builder.before(op);
  const [first, ...rest] = op.operands;
  const given = scalars.get(first) ?? [];
  const wide = (): Value[] => rest.map((integer) => widen(builder, integer));
  if (op.is(tt.MakeDescriptor))
    scalars.set(op.result, [first, ...wide(), builder.bool(op.attrs.padding === tt.PAD_WITH_NAN)]);
  else if (op.is(tt.MakeBlockPointer)) scalars.set(op.result, [first, ...wide()]);
  else if (op.is(tt.Advance)) {
    const moved = wide().map((step, axis) => builder.add(given[given.length - rest.length + axis], step));
    scalars.set(op.result, [...given.slice(0, -rest.length), ...moved]);
  } else if (op.is(arith.Select)) {
    const [ifTrue, ifFalse] = rest.map((choice) => scalars.get(choice) as Scalars);
    scalars.set(
      op.result,
      ifTrue.map((scalar, part) => builder.select(first, scalar, ifFalse[part])),
    );
  } else access(op, given, builder);
}

function access(op: Op, scalars: Scalars, builder: Builder): void {
  const { shape } = tileOf(op.operands[0]);
  const last = scalars.slice(1 + 2 * shape.length);
  const runs = (offsets: readonly Value[], sizes: Shape = shape): Value[] =>
    sizes.map((end, axis) =>
      builder.add(
        builder.broadcast(widen(builder, offsets[axis]), [end]),
        widen(builder, builder.value(tt.MakeRange, [], { start: 0, end })),
      ),
    );
  if (op.is(tt.BlockLoad)) {
    load(
      op,
      locate(builder, scalars, runs(last), op.attrs.boundaryCheck),
      builder.bool(op.attrs.padding === tt.PAD_WITH_NAN),
    );
  } else if (op.is(tt.BlockStore))
    write(op, locate(builder, scalars, runs(last), op.attrs.boundaryCheck), op.named.tile);
  else if (op.is(tt.DescriptorLoad)) load(op, locate(builder, scalars, runs(op.named.offsets)), last[0]);
  else if (op.is(tt.DescriptorStore) || op.is(tt.DescriptorReduce))
    write(op, locate(builder, scalars, runs(op.named.offsets)), op.named.tile);
  else if (op.is(tt.DescriptorGather) || op.is(tt.DescriptorScatter)) {
    const places = locate(builder, scalars, [
      widen(builder, op.named.rows),
      ...runs([op.named.column], shape.slice(1)),
    ]);
    if (op.is(tt.DescriptorScatter)) write(op, places, op.named.tile);
    else load(op, places, last[0]);
  }
}

interface Places {
  readonly builder: Builder;
  readonly pointers: Value;
  readonly mask: Value;
}

/** `indices` has a line for each axis. The mask keeps the `checked` axes inside the array. */
function locate(
  builder: Builder,
  [base, ...extents]: Scalars,
  indices: readonly Value[],
  checked: readonly number[] = [...indices.keys()],
): Places {
  const shape = indices.flatMap(({ type }) => shapeOf(type));
  let pointers = builder.broadcast(base, shape);
  let mask = builder.constant(1, tensorType(shape, i1));
  for (const [axis, line] of indices.entries()) {
    const [size, stride] = [extents[axis], extents[shape.length + axis]].map((scalar) =>
      builder.splat(scalar, line.type),
    );
    const spread = (values: Value): Value => builder.broadcast(builder.along(axis, shape.length, values), shape);
    pointers = builder.value(tt.AddPtr, [pointers, spread(builder.mul(line, stride))]);
    if (checked.includes(axis))
      mask = builder.and(
        mask,
        spread(builder.and(builder.compare("sge", line, 0), builder.compare("slt", line, size))),
      );
  }
  return { builder, pointers, mask };
}

function load({ result }: Op, { builder, pointers, mask }: Places, padsWithNan: Value): void {
  const element = elementOf(result.type);
  const zero = builder.constant(0, element);
  const padding = element.kind === "float" ? builder.select(padsWithNan, Number.NaN, zero) : zero;
  const tile = builder.value(tt.Load, [pointers, mask, builder.splat(padding, mask.type)]);
  result.replaceUses(builder.value(tt.Reshape, [tile], {}, result.type));
}

function write(op: Op, { builder, pointers, mask }: Places, tile: Value): void {
  const element = elementOf(tile.type);
  const operands = [pointers, builder.value(tt.Reshape, [tile], {}, tensorType(shapeOf(mask.type), element)), mask];
  if (!op.is(tt.DescriptorReduce)) return void builder.op(tt.Store, operands);
  const { kind } = op.attrs;
  const order = { sem: "relaxed", scope: "gpu" } as const;
  const isExtremum = kind === "min" || kind === "max";
  const isUnsigned = (op.named.descriptor.type as OpaqueType).parameters.includes("unsigned");
  if (element.kind !== "float")
    builder.op(tt.AtomicRMW, operands, { kind: isExtremum && isUnsigned ? `u${kind}` : kind, ...order });
  else if (isExtremum) updateFloatExtremum(builder, operands, { kind, ...order });
  else builder.op(tt.AtomicRMW, operands, { kind: "fadd", ...order });
}
