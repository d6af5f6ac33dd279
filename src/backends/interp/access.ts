// Pointers, views and the accesses through them. A view is held as a tile of pointers, so both stages share one path.
import {
  bitsOf,
  byteSize,
  elementOf,
  type Lane,
  type LaneFunction,
  type Op,
  type PointerType,
  type ScalarType,
  shapeOf,
  toLane,
  tt,
  view,
} from "../../ir/index.js";
import { type Access, type AccessKind, type Fault, NO_ARRAY } from "./launch.js";
import { type Action, type Machine, type Rules, rule, type Tiles } from "./machine.js";
import type { Memory } from "./memory.js";
import { fillAffine, indexOfLane, sourceLanes, type Tile, zeroOf } from "./tile.js";

export const ACCESS_RULES: Rules = new Map([
  rule(tt.AddPtr, (op, { operands: [pointers, offsets], results: [moved] }, { memory }) => {
    const elementBytes = byteSize(pointeeOf(op));
    return () => {
      for (let i = 0; i < moved.length; i++) moved[i] = memory.move(pointers[i] as number, offsets[i], elementBytes);
    };
  }),
  rule(tt.IntToPtr, (_, { operands: [addresses], results: [pointers] }, { memory }) => () => {
    for (let i = 0; i < pointers.length; i++) pointers[i] = memory.pointerAt(addresses[i]);
  }),
  rule(tt.PtrToInt, (op, { operands: [pointers], results: [addresses] }, { memory }) => () => {
    const type = elementOf(op.result.type);
    for (let i = 0; i < pointers.length; i++) addresses[i] = toLane(memory.addressOf(pointers[i] as number), type);
  }),
  rule(view.Make, makeView),
  rule(tt.Load, load),
  rule(view.Load, load),
  rule(tt.Store, store),
  rule(view.Store, store),
  rule(tt.AtomicRMW, readModifyWrite),
  rule(view.AtomicRMW, readModifyWrite),
  rule(tt.AtomicCAS, compareAndSwap),
  rule(view.AtomicCAS, compareAndSwap),
]);

function makeView({ result }: Op, { results: [pointers] }: Tiles, { tileOf, memory }: Machine): Action {
  const shape = shapeOf(result.type);
  const elementBytes = byteSize(elementOf(result.type));
  const parts = view.partsOf(result);
  const [array, first, ...strides] = [parts.array, parts.offset, ...parts.strides].map(tileOf) as Float64Array[];
  const indices = parts.indices.map((index) => ({
    tile: tileOf(index),
    lanes: sourceLanes(shapeOf(index.type), shape),
  }));
  const offsets = new Int32Array(pointers.length);
  return () => {
    const steps = strides.map((stride) => stride[0]);
    fillAffine(offsets, shape, steps, first[0]);
    for (const { tile, lanes } of indices)
      for (let i = 0; i < lanes.length; i++) offsets[i] += tile[lanes[i]] as number;
    for (let i = 0; i < offsets.length; i++) pointers[i] = memory.move(array[0], offsets[i], elementBytes);
  };
}

function load(op: Op, { operands: [, mask, other], results: [loaded] }: Tiles, machine: Machine): Action {
  const { read } = machine.memory.codecFor(pointeeOf(op));
  const zero = zeroOf(op.result.type);
  const visit = forActiveLanes(op, { kind: "load", mask }, machine, (data, at, lane) => {
    loaded[lane] = read(data, at);
  });
  return () => {
    if (other) loaded.set(other);
    else loaded.fill(zero);
    visit();
  };
}

function store(op: Op, { operands: [, values, mask] }: Tiles, machine: Machine): Action {
  const { write } = machine.memory.codecFor(pointeeOf(op));
  return forActiveLanes(op, { kind: "store", mask, values }, machine, (data, at, lane) =>
    write(data, at, values[lane]),
  );
}

function readModifyWrite(
  op: Op<{ kind: tt.AtomicKind }>,
  { operands: [, values, mask] }: Tiles,
  machine: Machine,
): Action {
  const { kind } = op.attrs;
  if (kind === "exch") return atomic(op, { mask, values }, machine, (_, lane) => values[lane]);
  const type = pointeeOf(op);
  const combine = tt.ATOMIC_COMBINERS[kind].evaluate?.({
    operands: [type, type],
    result: type,
    attrs: {},
  }) as LaneFunction;
  return atomic(op, { mask, values }, machine, (old, lane) => combine(old, values[lane]));
}

function compareAndSwap(op: Op, { operands: [, expected, values, mask] }: Tiles, machine: Machine): Action {
  const type = pointeeOf(op);
  const swap = (old: Lane, lane: number): Lane =>
    bitsOf(old, type) === bitsOf(expected[lane], type) ? values[lane] : old;
  return atomic(op, { mask, values }, machine, swap);
}

/** The operands of an access beside its pointers. */
type Data = Partial<Pick<Access, "mask" | "values">>;

function atomic(op: Op, operands: Data, machine: Machine, update: (old: Lane, lane: number) => Lane): Action {
  const { read, write } = machine.memory.codecFor(pointeeOf(op));
  const olds = machine.tileOf(op.result);
  const visit = forActiveLanes(op, { kind: "atomic", ...operands }, machine, (data, at, lane) => {
    olds[lane] = read(data, at);
    write(data, at, update(olds[lane], lane));
  });
  return () => {
    olds.fill(zeroOf(op.result.type));
    visit();
  };
}

/** An action that calls `touch`, in order, for each lane that is on and in bounds. */
function forActiveLanes(
  op: Op,
  { kind, mask, values }: Data & { readonly kind: AccessKind },
  machine: Machine,
  touch: (data: DataView, at: number, lane: number) => void,
): Action {
  const { memory } = machine;
  const pointers = machine.tileOf(op.operands[0]) as Tile & Float64Array;
  const { arrays, offsets } = machine.placesFor(pointers.length);
  const [shape, elementBytes] = [shapeOf(op.operands[0].type), byteSize(pointeeOf(op))];
  const access = { op, kind, program: machine.program, shape, elementBytes, arrays, offsets, mask, values };
  return () => {
    access.program = machine.program;
    memory.locate(pointers, arrays, offsets);
    machine.launch.observer?.access?.(access);
    let stray: number | undefined;
    for (let lane = 0; lane < pointers.length; lane++) {
      if (mask && !mask[lane]) continue;
      if (!memory.holds(arrays[lane], offsets[lane], elementBytes)) stray ??= lane;
      else touch(memory.arrays[arrays[lane]].data, offsets[lane], lane);
    }
    if (stray === undefined) return;
    machine.fail({
      kind: "out-of-bounds",
      op,
      lane: indexOfLane(stray, shape),
      ...describeStray(access, stray, memory),
    });
  };
}

const NOUNS = { load: "read", store: "write", atomic: "atomic" } as const satisfies Record<AccessKind, string>;

function describeStray(access: Access, lane: number, memory: Memory): Pick<Fault, "message" | "element"> {
  const { kind, arrays, offsets, elementBytes } = access;
  const heading = `out-of-bounds ${NOUNS[kind]}`;
  if (arrays[lane] === NO_ARRAY)
    return { message: `${heading}: address ${offsets[lane]} is out of bounds of every array` };
  const { name, data } = memory.arrays[arrays[lane]];
  const [offset, length] = [offsets[lane], data.byteLength].map((bytes) => Math.floor(bytes / elementBytes));
  const size = `${length} ${length === 1 ? "element" : "elements"}`;
  const message = `${heading}: offset ${offset} is out of bounds for ${name}, which has ${size}`;
  return { message, element: { array: name, offset } };
}

/** The type of what the op's first operand, pointers or a view, refers to. */
function pointeeOf({ operands: [{ type }] }: Op): ScalarType {
  return type.kind === "view" ? type.element : (elementOf(type) as PointerType).pointee;
}
