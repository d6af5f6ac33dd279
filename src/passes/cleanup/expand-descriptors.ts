/**
 * Turns each access through one of Triton's tensor descriptors into one through a masked tile of pointers.
 *   before:  %d = tt.make_tensor_descriptor %x, [%n], [%c1]; %v = tt.descriptor_load %d[%start]
 *   after:   %i = splat(%start) + range(0, 16); %v = tt.load splat(%x) + %i, 0 <= %i && %i < %n, 0
 */
import {
  arith,
  Builder,
  CompileError,
  definePass,
  describedTile,
  elementOf,
  i1,
  i64,
  type Op,
  type OpaqueType,
  type OpOf,
  type TensorType,
  tensorType,
  tt,
  type Value,
} from "../../ir/index.js";

export const expandDescriptors = definePass("expand-descriptors", "Turns descriptors into pointers.", ({ body }) => {
  for (const op of body.walk()) {
    if (op.is(tt.DescriptorLoad) || op.is(tt.DescriptorStore) || op.is(tt.DescriptorReduce)) expand(op);
  }
  for (const make of body.opsOf(tt.MakeDescriptor)) {
    for (const user of make.result.users) throw notDirect(user);
    make.erase();
  }
});

function notDirect({ location }: Op): CompileError {
  const help = "give tilec the kernel's source, or IR that Triton made for sm_80, which has no descriptors";
  return new CompileError("in IR, a descriptor cannot pass through a loop or a branch", location, help);
}

function expand(access: Op): void {
  const [descriptor, ...offsets] = access.operands;
  const make = descriptor.definedBy(tt.MakeDescriptor);
  if (!make) throw notDirect(access);
  const builder = Builder.before(access);
  const [stored] = offsets.splice(0, 1 - access.results.length);
  const { pointers, mask } = tileAt(make, offsets, builder);
  if (access.is(tt.DescriptorReduce)) {
    const kind = atomicKind(access, descriptor.type as OpaqueType, stored);
    builder.op(tt.AtomicRMW, [pointers, stored, mask], { kind, sem: "relaxed", scope: "gpu" });
  } else if (stored) builder.op(tt.Store, [pointers, stored, mask]);
  const padding = make.attrs.padding === tt.PAD_WITH_NAN ? NaN : 0;
  access.replaceWith(
    access.results.map(({ type }) => builder.value(tt.Load, [pointers, mask, builder.constant(padding, type)])),
  );
}

function tileAt(make: Op, offsets: readonly Value[], builder: Builder): { pointers: Value; mask: Value } {
  const { shape } = describedTile(make.result.type) as TensorType;
  const [base, ...extents] = make.operands;
  const wide = (integers: Value): Value => builder.cast(arith.ExtSI, integers, i64);
  let pointers = builder.broadcast(base, shape);
  let mask = builder.constant(1, tensorType(shape, i1));
  shape.forEach((length, axis) => {
    const [start, size, stride] = [offsets[axis], extents[axis], extents[shape.length + axis]].map((scalar) =>
      builder.broadcast(wide(scalar), [length]),
    );
    const spread = (line: Value): Value => builder.broadcast(builder.along(axis, shape.length, line), shape);
    const places = builder.add(start, wide(builder.value(tt.MakeRange, [], { start: 0, end: length })));
    pointers = builder.value(tt.AddPtr, [pointers, spread(builder.mul(places, stride))]);
    mask = builder.and(
      mask,
      spread(builder.and(builder.compare("sge", places, 0), builder.compare("slt", places, size))),
    );
  });
  return { pointers, mask };
}

function atomicKind(reduce: OpOf<typeof tt.DescriptorReduce>, descriptor: OpaqueType, tile: Value): tt.AtomicKind {
  const { kind } = reduce.attrs;
  if (elementOf(tile.type).kind === "float") {
    if (kind === "add") return "fadd";
    throw new CompileError(`in IR, a descriptor of floats has no atomic ${kind}`, reduce.location);
  }
  return (kind === "min" || kind === "max") && descriptor.parameters.includes("unsigned") ? `u${kind}` : kind;
}
