// The variants of a precompiled kernel: which of them a device can run, and their code.

import { fromDeltas } from "../../abi/deltas.js";
import type { PrecompiledKernel, PrecompiledVariant } from "../../abi/precompiled.js";
import { offers } from "../../abi/target.js";
import type { Engine, Executable } from "../engine.js";
import { WasmEngine } from "../wasm/engine.js";
import { WebGpuEngine } from "../webgpu/engine.js";

/** Undefined if the engine cannot run the variant. */
export function loaderFor(
  engine: Engine,
  kernel: PrecompiledKernel,
  variant: PrecompiledVariant,
): (() => Promise<Executable>) | undefined {
  const { name, parameters } = kernel;
  const extract = async (): Promise<Uint8Array> => (await inflate(kernel.archive)).subarray(...variant.span);
  if (variant.target === "wasm" && engine instanceof WasmEngine) {
    const { relaxedSimd, sharedMemory } = engine.target;
    if (variant.needs.sharedMemory !== sharedMemory || (variant.needs.relaxedSimd && !relaxedSimd)) return undefined;
    return async () => engine.load({ ...variant, name, parameters, binary: await extract() });
  }
  if (variant.target === "webgpu" && engine instanceof WebGpuEngine && offers(engine.target, variant.needs)) {
    return async () =>
      engine.load({ ...variant, name, parameters, code: fromDeltas(new TextDecoder().decode(await extract())) });
  }
  return undefined;
}

async function inflate(archive: string): Promise<Uint8Array> {
  const compressed = new Blob([Uint8Array.from(atob(archive), (character) => character.charCodeAt(0))]);
  const stream = compressed.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
