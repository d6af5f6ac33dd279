import { toConstant } from "../driver/constants.js";
import type { ArrayArgument, Constant, PythonArguments } from "../frontend/index.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";

/** Arguments as heuristics and grid expressions see them. Those that have no Python form are left out. */
export function toPythonArguments(args: Arguments): PythonArguments {
  const entries = Object.entries(args).map(([name, value]) => [name, toPythonArgument(value)] as const);
  return Object.fromEntries(entries.filter((entry) => entry[1] !== undefined)) as PythonArguments;
}

function toPythonArgument(value: unknown): Constant | ArrayArgument | undefined {
  if (!(value instanceof DeviceTensor)) return toConstant(value);
  const tensor: DeviceTensor = value;
  return { array: `*${tensor.dtype}`, shape: tensor.shape };
}
