// The variants of a precompiled kernel: which of them a device can run, and their code.
import type { CompiledKernel } from "../../abi/compiled.js";
import type { PrecompiledInstance, PrecompiledKernel, PrecompiledVariant } from "../../abi/precompiled.js";
import { offers } from "../../abi/target.js";
import type { Engine } from "../engine.js";
import { fromDeltas } from "./format1.js";

export function runsOn({ target }: Engine, { needs }: PrecompiledVariant): boolean {
  if (target?.kind === "wasm" && needs.kind === "wasm" && needs.sharedMemory !== target.sharedMemory) return false;
  return target !== undefined && offers(target, needs);
}

export async function codeOf(
  { name, format }: PrecompiledKernel,
  instance: PrecompiledInstance,
  variant: PrecompiledVariant,
): Promise<CompiledKernel> {
  // Code for two parameters that are the same array writes through the first.
  const writesFor = (index: number): boolean =>
    instance.parameters.some(({ written }, other) => written && (variant.facts[other].sameAs ?? other) === index);
  const parameters = instance.parameters.map((each, index) => ({ ...each, written: each.written || writesFor(index) }));
  const bytes = (await inflate(instance.archive)).subarray(...variant.span);
  if (variant.target === "wasm") return { ...variant, name, parameters, binary: bytes };
  const text = new TextDecoder().decode(bytes);
  return { ...variant, name, parameters, code: format === 1 ? fromDeltas(text) : text };
}

async function inflate(archive: string): Promise<Uint8Array> {
  const compressed = new Blob([Uint8Array.from(atob(archive), (character) => character.charCodeAt(0))]);
  const stream = compressed.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
