import { type LaunchPlan, openDevice, planLaunch } from "../jit/index.js";
import { type CompleteLaunch, upload } from "./launch.js";

/** Readies a launch for the interpreter, on copies of its arrays. */
export async function planReference(launch: CompleteLaunch): Promise<LaunchPlan> {
  return planLaunch(launch.kernel, launch.grid, upload(launch, await openDevice("interp")));
}
