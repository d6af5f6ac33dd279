import { isArrayType } from "../../abi/types.js";
import type { Arguments } from "../api.js";
import type { DeviceTensor } from "../device/tensor.js";
import { andThen, type Engine, type Eventually, type Executable, inTurn, type Replay } from "../engine.js";
import type { GridSize } from "./grid.js";

/** A launch with nothing left to decide. */
export interface Call {
  readonly kernel: string;
  readonly executable: Executable;
  readonly grid: GridSize;
  readonly args: Arguments;
  /** What the `pre_hook` of an autotune config clears before each run. */
  readonly zeroed?: readonly DeviceTensor[];
}

export function runCall({ executable, grid, args, zeroed }: Call): Eventually<void> {
  if (!zeroed?.length) return executable.run(grid, args);
  const kept = { ...args };
  return andThen(inTurn(zeroed.map(zeroing)), () => executable.run(grid, kept));
}

/** What runs the call again, any number of times. Its arguments must not change. */
export function replaysOf({ executable, grid, args, zeroed = [] }: Call): Replay[] {
  return [...zeroed.map(zeroing), executable.keep?.(grid, args) ?? (() => executable.run(grid, args))];
}

/** The same for a graph's calls, of which an engine may make one piece of work. */
export function replaysOn(engine: Engine, calls: readonly Call[]): Replay[] {
  return engine.replayOf ? [engine.replayOf(calls)] : calls.flatMap(replaysOf);
}

export function writtenBy({ executable: { parameters }, args, zeroed = [] }: Call): Record<string, DeviceTensor> {
  const arrays = parameters.filter(({ type }) => isArrayType(type));
  const stored = [...arrays.filter(({ written }) => written).map(({ name }) => args[name] as DeviceTensor), ...zeroed];
  const written: Record<string, DeviceTensor> = {};
  for (const { name } of arrays) {
    const tensor = args[name] as DeviceTensor;
    // Code reaches arrays that start at one address through the first of them alone.
    if (stored.some(({ allocation, offset }) => allocation === tensor.allocation && offset === tensor.offset))
      written[name] = tensor;
  }
  return written;
}

export function zeroing({ allocation, offset, byteLength }: DeviceTensor): Replay {
  return () => allocation.write(offset, new Uint8Array(byteLength));
}
