import type { CompiledKernel } from "../abi/compiled.js";
import type { Target } from "../abi/target.js";
import type { Unit } from "../driver/lowering.js";
import type { Shelf } from "./store.js";

/** What differs between Node and a browser, for a device that compiles. `#jit-host` is one or the other. */
export interface JitHost {
  /** Each release has a shelf of its own, in a folder or in the usual place. */
  openShelf(release: string, folder: string | undefined): Shelf;
  /** The path of a file as another one names it, with forward slashes. */
  pathFrom(origin: string, file: string): string;
  /** Compiles on another thread. Undefined if that fails for any reason, and the caller then tries itself. */
  compileAside?(unit: Unit, target: Target): Promise<CompiledKernel | undefined>;
}
