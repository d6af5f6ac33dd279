import { backwardSlice } from "../../analysis/index.js";
import {
  arith,
  type Block,
  type Builder,
  byteSize,
  CompileError,
  elementOf,
  i32,
  i64,
  incomingValues,
  type Op,
  type PointerType,
  type ScalarType,
  type Type,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { buildCompanions } from "./companions.js";

export function holdsPointers({ type }: { readonly type: Type }): boolean {
  return type.kind !== "opaque" && elementOf(type).kind === "pointer";
}

/** Ops that only choose or move lanes, so that they work on offsets as they do on pointers. */
function movesLanes(op: Op): boolean {
  return op.has("rearranges") || [arith.Select, tt.Join, tt.Split, tt.Cat, tt.Gather].some((def) => op.def === def);
}

/** The pointers from which a pointer is made. */
function sourcesOf(pointer: Value): readonly Value[] {
  const incoming = incomingValues(pointer);
  if (incoming) return incoming;
  const op = pointer.op ?? (pointer.block?.parent as Op);
  if (op.is(tt.Func) || op.is(tt.IntToPtr) || op.is(tt.Poison)) return [];
  if (movesLanes(op) || op.is(tt.AddPtr) || op.is(tt.Bitcast)) return op.operands.filter(holdsPointers);
  throw new CompileError(`${op.def.name} cannot work on pointers`, op.location, "work on their offsets instead");
}

/** Which arrays each of some pointers may point into. */
export class Provenance {
  readonly #arrays = new Map<Value, Value[]>();

  /** `anywhere` gives the array that stands for the whole of memory, for a pointer made from an integer. */
  constructor(pointers: readonly Value[], anywhere: (cast: Op) => Value) {
    const derived = new Map<Value, Value[]>();
    const origins: [Value, Value][] = [];
    backwardSlice(pointers, (pointer) => {
      const sources = sourcesOf(pointer);
      for (const source of sources) derived.set(source, [...(derived.get(source) ?? []), pointer]);
      if (pointer.op?.is(tt.IntToPtr)) origins.push([pointer, anywhere(pointer.op)]);
      else if (!pointer.op && sources.length === 0) origins.push([pointer, pointer]);
      return sources;
    });
    for (const [origin, array] of origins) {
      for (const pointer of backwardSlice([origin], (reached) => derived.get(reached) ?? [])) {
        if (!this.arraysOf(pointer).includes(array)) this.#arrays.set(pointer, [...this.arraysOf(pointer), array]);
      }
    }
  }

  arraysOf(pointer: Value): readonly Value[] {
    return this.#arrays.get(pointer) ?? [];
  }

  /** For each pointer with several arrays, builds a value that has the `arrayNumber` of each lane's array. */
  buildChoices(body: Block, pointers: readonly Value[]): Map<Value, Value> {
    const typeOf = (pointer: Value): Type => withElement(pointer.type, i32);
    const isChosen = (pointer: Value): boolean => this.arraysOf(pointer).length > 1;
    return buildCompanions(body, pointers.filter(isChosen), {
      typeOf,
      sources: (pointer) => (isChosen(pointer) ? sourcesOf(pointer) : undefined),
      start: (pointer, builder) => builder.constant(arrayNumber(this.arraysOf(pointer)[0]), typeOf(pointer)),
      derive: moveAlike,
    });
  }
}

/** Does to the companions of a pointer's sources what was done to their lanes. */
function moveAlike(pointer: Value, companions: readonly Value[], builder: Builder): Value {
  const op = pointer.op as Op;
  if (!movesLanes(op)) return companions[0];
  const unused = [...companions];
  const operands = op.operands.map((operand) => (holdsPointers(operand) ? (unused.shift() as Value) : operand));
  const types = op.results.map(({ type }) => withElement(type, elementOf(companions[0].type)));
  return builder.op(op.def, operands, op.attrs, types).results[pointer.index];
}

/** Builds the address of each pointer in all 64 bits, from that of its array or the integer that it was made from. */
export function buildAddresses(body: Block, pointers: readonly Value[]): Map<Value, Value> {
  const typeOf = (pointer: Value): Type => withElement(pointer.type, i64);
  return buildCompanions(body, pointers, {
    typeOf,
    sources: sourcesOf,
    start: (array, builder) => builder.cast(tt.PtrToInt, array, i64),
    derive(pointer, addresses, builder) {
      const op = pointer.op as Op;
      if (op.is(tt.IntToPtr)) return resizeOffset(op.source, i64, builder);
      if (op.is(tt.Poison)) return builder.constant(0, typeOf(pointer));
      if (!op.is(tt.AddPtr)) return moveAlike(pointer, addresses, builder);
      const [, offset] = op.operands;
      const bytes = builder.mul(resizeOffset(offset, i64, builder), byteSize(pointeeOf(pointer.type)));
      return builder.add(addresses[0], bytes);
    },
  });
}

export const pointeeOf = (type: Type): ScalarType => (elementOf(type) as PointerType).pointee;

/** Offsets are signed, but for a bool. */
export function resizeOffset(offset: Value, type: ScalarType, builder: Builder): Value {
  const { bits } = elementOf(offset.type);
  return builder.cast(bits > type.bits ? arith.TruncI : bits === 1 ? arith.ExtUI : arith.ExtSI, offset, type);
}

/** The index of a parameter, or -1 for the whole of memory. */
export function arrayNumber(array: Value | undefined): number {
  return array && !array.op ? array.index : -1;
}
