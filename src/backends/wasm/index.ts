import { WASM_DESCRIPTION, type WasmDescription, type WasmKernel } from "../../abi/compiled.js";
import type { Target } from "../../abi/target.js";
import { assumptionsOf, CompileError, type Listing, type Module, parametersOf, wasmTargetOf } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";
import { encodeModule } from "./binary.js";
import { runFunction } from "./entry.js";
import type { WasmModule } from "./module.js";
import { translateProgram } from "./program.js";
import { listWasm } from "./text.js";
import { UNROLL_LESS } from "./variables.js";

/** The binary for a module at the `low` stage, for the kind of memory that `device` has. That changes only its import. */
export function emitWasm(module: Module, device?: Target): WasmKernel {
  const description = describe(module);
  const binary = encodeModule({
    ...translate(module, description),
    ...(device?.kind === "wasm" && { sharedMemory: device.sharedMemory }),
  });
  if (binary.length > LIMITS.wasmCodeBytes) {
    const message = `the kernel takes ${binary.length} bytes of WebAssembly, and engines allow ${LIMITS.wasmCodeBytes}`;
    throw new CompileError(message, module.kernel.location, UNROLL_LESS);
  }
  const { name, parameters, scratchBytes } = description;
  return { target: "wasm", name, parameters, scratchBytes, binary };
}

/** Text that assembles to the same binary, but for the custom section. */
export function emitWat(module: Module): Listing {
  return listWasm(translate(module, describe(module)));
}

function describe(module: Module): WasmDescription {
  const assumes = assumptionsOf(module);
  return {
    version: WASM_DESCRIPTION.version,
    name: module.kernel.attrs.name,
    parameters: parametersOf(module),
    scratchBytes: module.attrs.scratchBytes ?? 0,
    assumes: assumes.length > 0 ? assumes : undefined,
  };
}

function translate(module: Module, description: WasmDescription): WasmModule {
  const target = wasmTargetOf(module);
  const { program, globals } = translateProgram(module.body, target);
  // Escaped to ASCII, no name can end the comment in which the text format shows this.
  const text = JSON.stringify(description).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return {
    sharedMemory: target.sharedMemory,
    globals,
    constant: { name: "scratch_bytes", value: description.scratchBytes },
    functions: [program, runFunction()],
    customSection: { name: WASM_DESCRIPTION.section, text },
  };
}
