/**
 * Turns each pointer into an i32 offset from its array, and each access into a gather from a view. That is always
 * right; later passes find the strides.
 *   before:  %p = tt.addptr splat(%x), %i : tensor<8x!tt.ptr<f32>>
 *            %v = tt.load %p, %mask
 *   after:   %w = view.make %x[%c0] strides [%c0] indices [%i] : !view<8xf32>
 *            %v = view.load %w, %mask
 * A pointer that `if` or `where` picks among arrays makes one access for each, masked by the choice.
 */
import {
  arith,
  Builder,
  byteSize,
  definePass,
  elementOf,
  f32,
  i8,
  i32,
  i64,
  type Module,
  named,
  type Op,
  type OpDef,
  parameterTypeOf,
  pointerType,
  type ScalarType,
  shapeOf,
  type Type,
  tt,
  type Value,
  view,
  viewType,
  withElement,
} from "../../ir/index.js";
import { arrayNumber, buildAddresses, holdsPointers, Provenance, pointeeOf, resizeOffset } from "./provenance.js";

const VIEW_ACCESSES = new Map<OpDef, OpDef>([
  [tt.Load, view.Load],
  [tt.Store, view.Store],
  [tt.AtomicRMW, view.AtomicRMW],
  [tt.AtomicCAS, view.AtomicCAS],
]);

export const lowerPointers = definePass("lower-pointers", "Turns pointers into offsets from arrays.", (module) => {
  const { body } = module;
  for (const op of body.walk()) if (VIEW_ACCESSES.has(op.def)) moveAddressesAsIntegers(op);
  computeAddresses(module);
  const ops = body.walk();
  const users = ops.filter((op) => VIEW_ACCESSES.has(op.def));
  const pointers = users.map(({ operands }) => operands[0]);

  let memory: Value | undefined;
  const provenance = new Provenance(pointers, (cast) => (memory ??= wholeMemory(module, cast)));
  const choices = provenance.buildChoices(body, pointers);
  const accesses = users.map((op, index): Access => {
    const pointer = pointers[index];
    return { op, arrays: provenance.arraysOf(pointer), choice: choices.get(pointer), pointee: pointeeOf(pointer.type) };
  });

  replacePointersByOffsets(module, ops);
  for (const access of accesses) lowerAccess(access);
  describeParameters(module);
});

/** An op whose first operand has become an offset, with what was known of it as a pointer. */
interface Access {
  readonly op: Op;
  readonly arrays: readonly Value[];
  readonly choice: Value | undefined;
  readonly pointee: ScalarType;
}

const sizeBits = (type: Type): number => Math.log2(byteSize(pointeeOf(type)));

/** A pointer in memory is an i64. */
function moveAddressesAsIntegers(access: Op): void {
  const [pointer, ...rest] = access.operands;
  const stored = pointeeOf(pointer.type);
  if (stored.kind !== "pointer") return;
  const builder = Builder.before(access);
  const integers = rest.map((operand) => (holdsPointers(operand) ? builder.cast(tt.PtrToInt, operand, i64) : operand));
  const { results } = builder.op(
    access.def,
    [builder.cast(tt.Bitcast, pointer, pointerType(i64)), ...integers],
    access.attrs,
  );
  access.replaceWith(results.map((result) => builder.cast(tt.IntToPtr, result, stored)));
}

/** Afterwards, only the arrays themselves are turned into integers. */
function computeAddresses({ body }: Module): void {
  const casts = body.opsOf(tt.PtrToInt);
  if (casts.length === 0) return;
  const addresses = buildAddresses(
    body,
    casts.map(({ source }) => source),
  );
  for (const cast of casts) {
    // An integer that was made from a pointer may itself be the address of another.
    const address = addresses.get(cast.source) as Value;
    cast.result.replaceUses(Builder.before(cast).cast(arith.TruncI, address, elementOf(cast.result.type)));
    for (const [pointer, known] of addresses) if (known === cast.result) addresses.set(pointer, address);
    cast.erase();
  }
}

/** The array at address zero. */
function wholeMemory(module: Module, cast: Op): Value {
  const builder = new Builder(module.body, module.body.first, cast.location);
  return named("memory", builder.cast(tt.IntToPtr, builder.constant(0, i64), pointerType(i8)));
}

function replacePointersByOffsets({ body }: Module, ops: readonly Op[]): void {
  // Element sizes are needed after the types that tell them are gone.
  const shifts = new Map<Op, number>();
  for (const op of ops) {
    if (!op.results.some(holdsPointers)) continue;
    if (op.is(tt.IntToPtr)) shifts.set(op, -sizeBits(op.result.type));
    if (op.is(tt.Bitcast)) shifts.set(op, sizeBits(op.source.type) - sizeBits(op.result.type));
  }
  const zero = Builder.atStart(body).int(0);
  for (const parameter of body.args.filter(holdsPointers)) parameter.replaceUses(zero, (user) => !user.is(tt.PtrToInt));
  for (const op of ops) {
    for (const value of [...op.results, ...op.regions.flatMap(({ args }) => args)]) {
      if (holdsPointers(value)) value.type = withElement(value.type, i32);
    }
    const shift = shifts.get(op);
    if (shift === undefined && !op.is(tt.AddPtr)) continue;
    const builder = Builder.before(op);
    const [first, second] = op.operands.map((operand) => resizeOffset(operand, i32, builder));
    const scale = shift !== undefined && shift < 0 ? arith.ShRSI : arith.ShLI;
    op.replaceWith([shift === undefined ? builder.add(first, second) : builder.binary(scale, first, Math.abs(shift))]);
  }
  zero.name = undefined;
}

function lowerAccess({ op, arrays, choice, pointee }: Access): void {
  const builder = Builder.before(op);
  const def = VIEW_ACCESSES.get(op.def) as OpDef;
  const [offsets, ...operands] = op.operands;
  const [mask, other] = operands.splice(Object.keys(def.operands).indexOf("mask") - 1);
  const attrs = Object.fromEntries(Object.keys(def.attrs).map((name) => [name, op.attrs[name]]));

  let result: Value | undefined = other;
  for (const array of arrays) {
    const isHere = arrays.length > 1 && choice ? builder.compare("eq", choice, arrayNumber(array)) : undefined;
    const guard = isHere && mask ? builder.and(mask, isHere) : (isHere ?? mask);
    const tail: Value[] = [guard, def === view.Load ? result : undefined].filter((value) => value !== undefined);
    const accessed = named(array.name && `${array.name}_view`, gatherView(array, offsets, pointee, builder));
    const [loaded] = builder.op(def, [accessed, ...operands, ...tail], attrs).results;
    result = def !== view.Load && result && isHere ? builder.select(isHere, loaded, result) : loaded;
  }
  op.replaceWith(op.results.map(({ type }) => result ?? builder.constant(0, type)));
}

function gatherView(array: Value, offsets: Value, element: ScalarType, builder: Builder): Value {
  const shape = shapeOf(offsets.type);
  const zero = builder.int(0);
  const place = shape.length === 0 ? [offsets] : [zero, ...shape.map(() => zero), offsets];
  return builder.value(view.Make, [array, ...place], {}, viewType(shape, element));
}

/** Records for the calling convention what later stages no longer show. */
function describeParameters(module: Module): void {
  const writes = module.body.walk().filter((op) => view.isAccess(op) && op.has("writes"));
  const written = new Set(writes.map(({ operands }) => arrayNumber(view.partsOf(operands[0]).array)));
  module.body.args.forEach((parameter, index) => {
    if (holdsPointers(parameter)) {
      if (written.has(index) || written.has(-1)) module.annotateParameter(index, { "tilec.written": true });
    } else if (parameter.type !== i32 && parameter.type !== f32) {
      module.annotateParameter(index, { "tilec.type": parameterTypeOf(parameter.type) });
    }
  });
}
