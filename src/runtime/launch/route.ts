import type { Arguments, Grid } from "../api.js";
import type { Cached, KernelCache } from "../device/cache.js";
import { DeviceTensor } from "../device/tensor.js";
import type { Executable } from "../engine.js";
import type { Call } from "./call.js";
import { type GridSize, programCount, resolveGrid } from "./grid.js";

/** How to run a kernel for one pattern of arguments. */
export interface Route {
  readonly cached: Cached;
  /** The constexprs and defaults, if the arguments lack any. */
  readonly added: Arguments | undefined;
  readonly maxPrograms: number | undefined;
  /** The arrays to clear before each launch. */
  readonly zeroed: readonly string[] | undefined;
}

/** Undefined if the grid has outgrown the route's code, or the cache has dropped that. */
export function follow(route: Route, cache: KernelCache, grid: Grid, given: Arguments): Call | undefined {
  const args = withAdded(given, route.added);
  const size = resolveGrid(route.cached.kernel, grid, args);
  const executable = programCount(size) <= (route.maxPrograms ?? Infinity) && cache.reuse(route.cached);
  return executable ? callOf(route, executable, size, args) : undefined;
}

/** `args` has what the route adds. */
export function callOf(route: Route, executable: Executable, grid: GridSize, args: Arguments): Call {
  const zeroed = route.zeroed?.map((array) => args[array]).filter((value) => value instanceof DeviceTensor);
  return { kernel: route.cached.kernel, executable, grid, args, zeroed };
}

export function withAdded(args: Arguments, added: Arguments | undefined): Arguments {
  // Spreading two objects takes V8 ten times as long, which would be most of a cached launch.
  return added ? Object.assign({}, args, added) : args;
}
