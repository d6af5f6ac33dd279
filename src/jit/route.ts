import type { Config } from "../frontend/index.js";
import type { Call } from "../runtime/launch/call.js";
import { callOf, type Route, withAdded } from "../runtime/launch/route.js";
import { type BoundLaunch, bindLaunch, type LaunchRequest } from "./bind.js";
import { type Code, type CodeContext, obtainCode } from "./code.js";

export interface JitRoute extends Route, BoundLaunch, Code {
  readonly config: Config | undefined;
}

export async function findRoute(
  context: CodeContext,
  request: LaunchRequest,
  config: Config | undefined,
): Promise<{ route: JitRoute; call: Call }> {
  const bound = bindLaunch(request, config);
  const { executable, ...code } = await obtainCode(context, request, bound.variant);
  const route = { ...bound, ...code, config, maxPrograms: bound.variant.promises.maxPrograms, zeroed: config?.zeroed };
  return { route, call: callOf(route, executable, route.size, withAdded(request.args, route.added)) };
}
