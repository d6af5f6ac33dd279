// A call of a function of arrays as people type it, on the command line or in the playground.
import type { Plan } from "../abi/functions.js";
import type { JitDevice } from "../jit/index.js";
import type { Arguments, Tensor } from "../runtime/api.js";
import type { HostArray } from "../runtime/files/source.js";
import type { GivenArray } from "./array-arguments.js";
import { download, type HostLaunch, requireArguments, upload } from "./launch.js";

export interface Outputs {
  /** The results and the arrays among the arguments, by name. */
  readonly arrays: ReadonlyMap<string, GivenArray>;
  /** The results, and the arguments that the call may have changed. */
  readonly changed: readonly string[];
}

export const resultNames = ({ results, tuple }: Plan): string[] =>
  results.map((_, index) => (tuple ? `result${index}` : "result"));

/** NumPy has no bf16, so its bits are saved as integers. */
export const asResult = (array: HostArray): GivenArray => ({
  ...array,
  givenAs: array.dtype === "bf16" ? "u16" : array.dtype,
});

/** Calls the function once, on fresh copies of the launch's arrays unless `args` are given. */
export async function callOnce(launch: HostLaunch, device: JitDevice, given?: Arguments): Promise<Outputs> {
  const args = given ?? upload(requireArguments(launch), device);
  const plan = device.planOf(launch.kernel, args);
  const results = [(await device.call(launch.kernel, args)) ?? []].flat() as Tensor[];
  await device.synchronize();
  const arrays = new Map<string, GivenArray>();
  for (const name of launch.arrays.keys()) arrays.set(name, await download(launch, args, name));
  for (const [index, name] of resultNames(plan).entries()) {
    const { dtype, shape } = results[index];
    arrays.set(name, asResult({ dtype, shape, bytes: await results[index].readBytes() }));
    results[index].dispose();
  }
  return { arrays, changed: [...plan.written, ...resultNames(plan)] };
}
