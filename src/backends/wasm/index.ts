import type { WasmKernel } from "../../abi/compiled.js";
import type { Listing, Module } from "../../ir/index.js";

export function emitWasm(_module: Module): WasmKernel {
  throw new Error("there is no WebAssembly emitter yet");
}

export function emitWat(_module: Module): Listing {
  throw new Error("there is no WebAssembly emitter yet");
}
