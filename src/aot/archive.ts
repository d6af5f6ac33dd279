// Packs the code of an instance's variants into the form that src/abi/precompiled.ts describes.
import { strFromU8, strToU8, zlibSync } from "fflate";
import type { CompiledKernel } from "../abi/compiled.js";
import type { PrecompiledInstance, PrecompiledVariant } from "../abi/precompiled.js";
import type { Target } from "../abi/target.js";
import type { Variant } from "../driver/variant.js";

export interface Build {
  readonly variant: Variant;
  readonly target: Target;
  readonly code: CompiledKernel;
}

/** Builds that came to the same code share it. */
export function packBuilds(builds: readonly Build[]): Pick<PrecompiledInstance, "variants" | "archive"> {
  const spans = new Map<string, PrecompiledVariant["span"]>();
  // One character for each byte.
  let joined = "";
  const variants = builds.map(({ variant: { facts, promises }, target, code: { name, parameters, ...code } }) => {
    const { binary, code: text = "", ...about }: { binary?: Uint8Array; code?: string } = code;
    const bytes = strFromU8(binary ?? strToU8(text.replace(/^ +/gm, "")), true);
    if (!spans.has(bytes)) {
      spans.set(bytes, [joined.length, joined.length + bytes.length]);
      joined += bytes;
    }
    // To a launch, code for any overlap is code whose arrays are all declared to share memory.
    const known = promises.anyOverlap ? facts.map((each) => ({ ...each, sharesWith: 0 })) : facts;
    return {
      ...about,
      needs: target,
      facts: known,
      maxPrograms: promises.maxPrograms,
      span: spans.get(bytes),
    } as PrecompiledVariant;
  });
  return { variants, archive: btoa(strFromU8(zlibSync(strToU8(joined, true), { level: 9 }), true)) };
}
