/** As much of PyTorch as the decorators and constants of kernels look at: its types, and the shape of a tensor. */
import { dtypeOf } from "../../abi/types.js";
import type { ArrayArgument } from "../api.js";
import { dataTypeOf, findDataType, NUMBER_TYPES, toDataType } from "../lower/data-types.js";
import { natives } from "../python/calls.js";
import { position } from "../python/operators.js";
import { entry, Instance, type PyValue, tuple, Unknown, UnknownArgument } from "../python/values.js";

const TORCH_TYPE_NAMES = {
  bool: "i1",
  half: "fp16",
  float: "fp32",
  double: "fp64",
  long: "i64",
  float8_e4m3fn: "fp8e4nv",
  float8_e5m2: "fp8e5",
};

/** `torch.finfo` and `torch.iinfo`. */
function limitsOf(value: PyValue): Instance {
  const type = toDataType(value);
  const { mantissa = 0, bias = 0 } = type.traits;
  const bits = BigInt(type.bits);
  if (type.isInteger) return new Instance("an iinfo", { bits, min: type.range[0], max: type.range[1] });
  const [eps, tiny] = [2 ** -mantissa, 2 ** (1 - bias)];
  // e4m3 has no infinity, and uses its top exponent for numbers.
  const max = type.name === "fp8e4nv" ? 448 : (2 - eps) * 2 ** bias;
  return new Instance("an finfo", { bits, min: -max, max, eps, tiny, smallest_normal: tiny });
}

export function torch(): Record<string, PyValue> {
  return {
    ...Object.fromEntries(NUMBER_TYPES.map((type) => [type.pythonName, type])),
    ...Object.fromEntries(Object.entries(TORCH_TYPE_NAMES).map(([name, dtype]) => [name, findDataType(dtype) ?? null])),
    ...natives("torch.", {
      "finfo(dtype)": (_, type) => limitsOf(type),
      "iinfo(dtype)": (_, type) => limitsOf(type),
      "Tensor(*args)": () => new Unknown("only the host can make a tensor"),
    }),
    version: new Instance("torch.version", { cuda: null, hip: null }),
    pi: Math.PI,
    inf: Infinity,
  };
}

/** A contiguous tensor of PyTorch's, as far as heuristics look at one. */
export class TorchTensor extends UnknownArgument {
  constructor(
    private readonly name: string,
    private readonly array: ArrayArgument,
  ) {
    super(`the contents of '${name}' are not known at compile time`);
  }

  override attribute(name: string): PyValue {
    const dtype = dataTypeOf(dtypeOf(this.array.array));
    const always = {
      dtype,
      ...natives("", { "element_size()": () => BigInt(Math.max(1, dtype.bits / 8)), "is_contiguous()": () => true }),
    };
    const shape = this.array.shape?.map(BigInt);
    const unknown = new Unknown(`'${this.name}.${name}' is not known at compile time`);
    if (!shape) return entry<PyValue>(always, name) ?? unknown;
    const countFrom = (axis: number): bigint => shape.slice(axis).reduce((a, b) => a * b, 1n);
    const perAxis = (items: bigint[], axis: PyValue): PyValue =>
      axis === null ? tuple(items) : items[position(axis, items.length)];
    const methods = natives("", {
      "numel()": () => countFrom(0),
      "dim()": () => BigInt(shape.length),
      "size(dim?)": (_, axis) => perAxis(shape, axis),
      "stride(dim?)": (_, axis) =>
        perAxis(
          shape.map((_size, i) => countFrom(i + 1)),
          axis,
        ),
    });
    return entry<PyValue>({ ...always, ...methods, shape: tuple(shape), ndim: BigInt(shape.length) }, name) ?? unknown;
  }
}
