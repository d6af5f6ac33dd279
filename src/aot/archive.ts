// Packs the code of a kernel's variants into the form that src/abi/precompiled.ts describes.
import { zlibSync } from "fflate";
import type { CompiledKernel } from "../abi/compiled.js";
import { toDeltas } from "../abi/deltas.js";
import type { PrecompiledKernel, PrecompiledVariant } from "../abi/precompiled.js";
import type { Target } from "../abi/target.js";
import type { Variant } from "../driver/variant.js";

export interface Piece {
  readonly variant: Variant;
  readonly target: Target;
  readonly code: CompiledKernel;
}

/** The variants of each target keep their order. */
export function packPieces(pieces: readonly Piece[]): Pick<PrecompiledKernel, "variants" | "archive"> {
  // Code of one target stays together, where it compresses best.
  const ordered = ["webgpu", "wasm"].flatMap((kind) => pieces.filter(({ target }) => target.kind === kind));
  const codes = ordered.map(({ code }) => bytesOf(code));
  const joined = new Uint8Array(codes.reduce((sum, code) => sum + code.length, 0));
  let end = 0;
  const variants = ordered.map((piece, index) => {
    const start = end;
    joined.set(codes[index], start);
    end += codes[index].length;
    return describePiece(piece, [start, end]);
  });
  const compressed = zlibSync(joined, { level: 9 });
  return { variants, archive: btoa(Array.from(compressed, (byte) => String.fromCharCode(byte)).join("")) };
}

function bytesOf(code: CompiledKernel): Uint8Array {
  if (code.target === "wasm") return code.binary;
  const withoutIndentsAndComments = code.code.replace(/^ *(\/\/.*\n)?/gm, "");
  return new TextEncoder().encode(toDeltas(withoutIndentsAndComments));
}

function describePiece({ variant, target, code }: Piece, span: PrecompiledVariant["span"]): PrecompiledVariant {
  if (code.target === "wasm" && target.kind === "wasm") {
    // To a launch, code for any overlap is code whose arrays are all declared to share memory.
    const allShared = variant.facts.map(({ divisibility }) => ({ divisibility, sharesWith: 0 }));
    const facts = variant.promises.anyOverlap ? allShared : variant.facts;
    return { target: "wasm", needs: target, facts, span, scratchBytes: code.scratchBytes };
  }
  if (code.target === "wasm" || target.kind === "wasm") throw new Error("the code is not for its target");
  const { bindings, workgroupSize, workgroupBytes } = code;
  return { target: "webgpu", needs: target, facts: variant.facts, span, bindings, workgroupSize, workgroupBytes };
}
