import type { WgslKernel } from "../../abi/compiled.js";
import type { Listing, Module } from "../../ir/index.js";

export function emitWgsl(_module: Module): WgslKernel {
  throw new Error("there is no WGSL emitter yet");
}

export function listWgsl(_module: Module): Listing {
  throw new Error("there is no WGSL emitter yet");
}
