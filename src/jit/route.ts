import type { Config } from "../frontend/index.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import type { Executable } from "../runtime/engine.js";
import type { Call } from "../runtime/launch/call.js";
import type { GridSize } from "../runtime/launch/grid.js";
import { withAdded } from "../runtime/launch/recent.js";
import { type BoundLaunch, bindLaunch, type Request } from "./bind.js";
import { type Code, type CodeContext, obtainCode } from "./code.js";

/** How to run a kernel for one pattern of arguments. */
export interface Route extends BoundLaunch, Code {
  readonly config: Config | undefined;
}

export async function findRoute(
  context: CodeContext,
  request: Request,
  config: Config | undefined,
): Promise<{ route: Route; call: Call }> {
  const bound = bindLaunch(request, config);
  const { executable, ...code } = await obtainCode(context, request, bound.variant);
  const route = { ...bound, ...code, config };
  return { route, call: callOf(route, executable, route.size, withAdded(request.args, route.added)) };
}

/** `args` has what the route adds. */
export function callOf({ cached, config }: Route, executable: Executable, grid: GridSize, args: Arguments): Call {
  const zeroed = config?.zeroed.map((array) => args[array]).filter((value) => value instanceof DeviceTensor);
  return { kernel: cached.kernel, executable, grid, args, zeroed };
}
