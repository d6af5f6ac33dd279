/**
 * WebGPU has no addresses, but within one array a place in its binding serves as one. So an access through an integer
 * that comes from one array's address is an access to that array.
 *   before:  %a = tt.ptr_to_int %x; view.make %memory[trunci(%a + 4)]
 *   after:   %a = extui(gpu.argument %x + 256); view.make %x[trunci(%a + 4) - %a]
 */
import {
  arith,
  type Block,
  Builder,
  byteSize,
  CompileError,
  definePass,
  elementOf,
  gpu,
  incomingValues,
  numberOf,
  type Op,
  QUAD_BYTES,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { USE_WASM } from "./refuse-unsupported.js";

/** Where a binding seems to start, so that no array is at the null address. */
const FIRST_ADDRESS = 256;

export const resolveAddresses = definePass("resolve-addresses", "Traces addresses to their arrays.", ({ body }) => {
  const casts = body.opsOf(tt.PtrToInt);
  const arrays = casts.length > 0 ? traceAddresses(body) : new Map<Value, Value>();
  for (const make of body.opsOf(view.Make)) {
    const { array, offset, indices } = view.partsOf(make.result);
    if (!array.definedBy(tt.IntToPtr)) continue;
    const source = [offset, ...indices].map((term) => arrays.get(term)).find(Boolean);
    if (!source) refuse(make, "a pointer cannot be made from an integer that is not one array's address");
    const builder = Builder.before(make);
    const start = builder.binary(
      arith.ShRUI,
      addressOf(source, builder),
      Math.log2(byteSize(elementOf(make.result.type))),
    );
    make.setOperand("offset", builder.sub(offset, start));
    make.setOperand("array", source);
  }
  for (const cast of casts) {
    const builder = Builder.before(cast);
    cast.replaceWith([builder.cast(arith.ExtUI, addressOf(cast.source, builder), elementOf(cast.result.type))]);
  }
});

function addressOf(array: Value, builder: Builder): Value {
  return builder.add(builder.value(gpu.Argument, [], { parameter: array.index, word: 0 }), FIRST_ADDRESS);
}

function refuse(op: Op, consequence: string): never {
  const help = `pass each array as an argument and compute with offsets, or ${USE_WASM}`;
  throw new CompileError(`WebGPU has no addresses, so ${consequence}`, op.location, help);
}

/** The array of each value that holds an address. What would tell a true address from ours is refused. */
function traceAddresses(body: Block): Map<Value, Value> {
  const arrays = new Map<Value, Value>();
  const values = body.walk().flatMap((op) => [...op.regions.flatMap(({ args }) => args), ...op.results]);
  for (let known = -1; known < arrays.size; ) {
    known = arrays.size;
    for (const value of values) {
      const found = sourcesOf(value).flatMap((source) => arrays.get(source) ?? []);
      if (new Set(found).size > 1)
        refuse(value.op ?? (value.block?.parent as Op), "those of two arrays cannot be combined");
      const array = value.definedBy(tt.PtrToInt)?.source ?? found[0];
      if (array && !isPlainNumber(value, found.length)) arrays.set(value, array);
    }
  }
  const store = body.walk().find((op) => view.isAccess(op) && view.valuesOf(op).some((value) => arrays.has(value)));
  return store ? refuse(store, "a pointer cannot be stored") : arrays;
}

function sourcesOf(value: Value): readonly Value[] {
  const op = value.op ?? value.block?.parent;
  return incomingValues(value) ?? (op && !view.isAccess(op) ? op.operands : []);
}

/** A distance, an order and an alignment are the same wherever the array lies. */
function isPlainNumber({ op }: Value, addresses: number): boolean {
  if (op?.is(arith.SubI)) return addresses === 2;
  const limit = numberOf(op?.operands.at(-1)) ?? -1;
  if (op?.is(arith.AndI)) return limit >= 0 && limit < QUAD_BYTES;
  if (op?.is(arith.RemSI) || op?.is(arith.RemUI)) return limit > 0 && QUAD_BYTES % limit === 0;
  return op?.is(arith.CmpI) === true;
}
