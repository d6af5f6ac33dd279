/** `triton.language`: its types, loops and hints here, and the rest gathered from the files beside this one. */
import { gpu, tt } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";
import { applyBinary, applyUnary } from "../lower/arithmetic.js";
import { assertAtRuntime } from "../lower/body.js";
import { cast } from "../lower/casts.js";
import {
  BlockType,
  findDataType,
  int1,
  int32,
  integerType,
  NUMBER_TYPES,
  StructuralType,
  toDataType,
} from "../lower/data-types.js";
import { toShape } from "../lower/shapes.js";
import { tritonAttribute } from "../lower/structure.js";
import { builderOf, valuesOf } from "../lower/tile.js";
import { Native, type NativeTable, natives } from "../python/calls.js";
import { NamedTuple } from "../python/classes.js";
import * as py from "../python/values.js";
import { fail, Instance, isTruthy, type PyValue, Range, Slice, toItems, toText } from "../python/values.js";
import { ATOMIC_FUNCTIONS } from "./atomics.js";
import { BLOCK_FUNCTIONS } from "./block-pointers.js";
import { DOT } from "./dot.js";
import { ELEMENTWISE_FUNCTIONS, MATH_FUNCTIONS, PROPAGATE_NAN } from "./elementwise.js";
import type { LibraryContents } from "./library.js";
import { mapElementwise } from "./map-elementwise.js";
import { MEMORY_FUNCTIONS, toMask } from "./memory.js";
import { RANDOM } from "./prelude/random.js";
import { SORTING } from "./prelude/sorting.js";
import { STANDARD } from "./prelude/standard.js";
import { REDUCTION_FUNCTIONS } from "./reductions.js";
import { SCALED_DOT } from "./scaled-dot.js";
import { TILE_FUNCTIONS, tileOf } from "./tiles.js";

export function rangeOf(loop: Range["loop"]): NativeTable[string] {
  return (_, first, second, step) =>
    new Range(second === null ? [0n, first, step ?? 1n] : [first, second, step ?? 1n], loop);
}

export const devicePrint: NativeTable[string] = (frame, label, args, hex) => {
  const tiles = toItems(args).map((arg) => tileOf(frame, arg));
  if (typeof label !== "string") fail("the first thing to print must be a string", 'write print("x", x)');
  const prefix = ` ${tiles.length > 0 ? label.replace(/:? ?$/, ": ") : label}`.replace(/^ {2}/, " ");
  const attrs = { prefix, hex: isTruthy(hex), isSigned: tiles.map(({ dtype }) => Number(dtype.signed)) };
  builderOf(frame).op(tt.Print, valuesOf(tiles), attrs);
  return null;
};

const deviceAssert: NativeTable[string] = (frame, condition, message, mask) => {
  const holds = cast(tileOf(frame, condition), int1);
  const on = toMask(holds, mask);
  assertAtRuntime(on ? applyBinary(on.builder, "|", holds, applyUnary("~", on)) : holds, toText(message ?? ""), frame);
  return null;
};

const firstArgument: NativeTable[string] = (_, value) => value;

const CONTROL_FUNCTIONS: NativeTable = {
  "range(arg1, arg2?, step?, num_stages?, loop_unroll_factor?, disallow_acc_multi_buffer?, flatten?, warp_specialize?, disable_licm?)":
    rangeOf("rolled"),
  "static_range(arg1, arg2?, step?)": rangeOf("unrolled"),
  "condition(arg1, disable_licm?)": firstArgument,
  "multiple_of(input, values)": firstArgument,
  "max_contiguous(input, values)": firstArgument,
  "max_constancy(input, values)": firstArgument,
  "assume(cond)": () => null,
  "debug_barrier()": (frame) => {
    builderOf(frame).op(gpu.Barrier, []);
    return null;
  },
  "static_assert(cond, msg?)": (_, condition, message) =>
    isTruthy(py.known(condition))
      ? null
      : fail(`static assertion failed${isTruthy(message) ? `: ${toText(message)}` : ""}`),
  "static_print(*values, sep?, end?, file?, flush?)": (frame, values, separator) => {
    if (frame.session.isTrial) return null;
    // Standard output may be carrying the compiled kernel.
    console.error(
      toItems(values)
        .map(toText)
        .join(toText(separator ?? " ")),
    );
    return null;
  },
  "device_print(prefix, *args, hex?)": devicePrint,
  "device_assert(cond, msg?, mask?)": deviceAssert,
  "expect_zero(x, mask)": (frame, x, mask) => {
    deviceAssert(
      frame,
      applyBinary(builderOf(frame), "==", x, 0n),
      "tl.expect_zero finds a lane that is not zero",
      mask,
    );
    return x;
  },
};

const TYPE_FUNCTIONS: NativeTable = {
  "constexpr(value)": firstArgument,
  "_unwrap_if_constexpr(o)": firstArgument,
  "dtype(name)": (_, name) => findDataType(toText(name)) ?? fail(`there is no type named ${py.repr(name)}`),
  "pointer_type(element_ty, address_space?, const?)": (_, element, _space, isConst) =>
    toDataType(element)[isTruthy(isConst) ? "constPointer" : "pointer"],
  "constexpr_type(value)": (frame, value) =>
    tritonAttribute(value, "type", frame) ?? fail("constexpr_type needs a constant"),
  "tuple_type(types, fields?)": (_, types) => new StructuralType("tuple_type", py.list(toItems(types))),
  "aggregate_replace(instance, **changes)": (_, instance, changes) =>
    instance instanceof NamedTuple
      ? instance.replace(changes as py.Dict)
      : fail(`expected an aggregate, but this is ${py.describe(instance)}`),
  "block_type(element_ty, shape)": (_, element, shape) => new BlockType(toDataType(element), toShape(shape)),
  "get_int_dtype(bitwidth, signed)": (_, bits, signed) =>
    integerType(Number(py.toInt(bits, "the width")), isTruthy(signed) ? "signed" : "unsigned"),
  "tuple(args, type?)": (_, items) => py.tuple(toItems(items)),
  "slice(start, stop, step)": (_, start, stop, step) => new Slice([start, stop, step]),
  "_log2(i)": (_, size) => BigInt(py.toInt(size, "the size").toString(2).length - 1),
};

/** What cannot be compiled for any target, and why. */
const REFUSED: Readonly<Record<string, readonly [reason: string, help: string]>> = {
  inline_asm_elementwise: [
    "inline assembly is PTX for NVIDIA's hardware, which neither WebGPU nor WebAssembly can run",
    "write it with tl or libdevice, or replace the helper that holds it, as in -D fast_tanh=libdevice.tanh",
  ],
  extern_elementwise: ["external libraries cannot be linked", "use the functions of libdevice, which are built in"],
};

/** Names that serve only in annotations and `isinstance`. */
const MARKERS = ["tensor", "tensor_descriptor", "const", "void"];

export function language(): LibraryContents {
  const functions = natives("tl.", {
    ...TILE_FUNCTIONS,
    ...MATH_FUNCTIONS,
    ...ELEMENTWISE_FUNCTIONS,
    ...MEMORY_FUNCTIONS,
    ...ATOMIC_FUNCTIONS,
    ...BLOCK_FUNCTIONS,
    ...REDUCTION_FUNCTIONS,
    ...DOT,
    ...SCALED_DOT,
    ...CONTROL_FUNCTIONS,
    ...TYPE_FUNCTIONS,
    "map_elementwise(scalar_fn, *args, pack?)": mapElementwise,
  });
  const refusal = (name: string, reason: string, help?: string): [string, PyValue] => [
    name,
    new Native(`tl.${name}`, "*args, **kwargs", () => fail(`tl.${name} cannot be compiled: ${reason}`, help)),
  ];
  const members: Record<string, PyValue> = {
    ...functions,
    ...Object.fromEntries(NUMBER_TYPES.map((type) => [type.pythonName, type])),
    ...Object.fromEntries(Object.entries(REFUSED).map(([name, why]) => refusal(name, ...why))),
    ...Object.fromEntries(MARKERS.map((name) => refusal(name, "it names a type, and makes no value"))),
    pi32_t: int32.pointer,
    PropagateNan: new Instance("tl.PropagateNan", PROPAGATE_NAN),
    TRITON_MAX_TENSOR_NUMEL: BigInt(LIMITS.tileElements),
    CONSTEXPR_0: 0n,
    _experimental_make_tensor_descriptor: functions.make_tensor_descriptor,
  };
  return { members, prelude: STANDARD + SORTING + RANDOM };
}
