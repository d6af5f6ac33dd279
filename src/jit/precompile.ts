// `--emit js`: a kernel as plain data, with code for every device.
import { zlibSync } from "fflate";
import type { ArgumentFacts, CompiledKernel } from "../abi/compiled.js";
import { toDeltas } from "../abi/deltas.js";
import { PRECOMPILED_FORMAT, type PrecompiledKernel, type PrecompiledVariant } from "../abi/precompiled.js";
import { PORTABLE_WASM, PORTABLE_WEBGPU, type Target } from "../abi/target.js";
import { isArrayType } from "../abi/types.js";
import { hashText } from "../ir/hash.js";
import { CompileError } from "../ir/index.js";
import { VECTOR_BYTES } from "../runtime/engine.js";
import type { AheadOfTime } from "./ahead-of-time.js";
import { fromConstant, mapValues } from "./constants.js";
import type { JitKernel } from "./kernel.js";
import { advance, buildModule, emit } from "./lowering.js";
import { literal, moduleCode } from "./module-text.js";
import { type TargetOptions, targetFor } from "./targets.js";
import { runTimeNames, type Variant } from "./variant.js";

/** Variants that are only faster, or serve rarer launches, are left out of a module that would be larger than this. */
const SIZE_BUDGET = 50_000;

/** One compilation. A launch tries those of a higher rank first. */
interface Build {
  readonly variant: Variant;
  readonly target: Target;
  readonly rank: number;
}

interface Piece extends Build {
  readonly code: CompiledKernel;
}

export interface PrecompileOptions extends TargetOptions {
  readonly targets: readonly Target["kind"][];
  onNote?(note: string): void;
}

export function precompile(kernel: JitKernel, plan: AheadOfTime, options: PrecompileOptions): PrecompiledKernel {
  const { variant } = plan;
  let pieces = options.targets.includes("wasm") ? piecesOf(kernel, { variant, target: PORTABLE_WASM, rank: 0 }) : [];
  let webgpuRefusal: string | undefined;
  try {
    if (options.targets.includes("webgpu"))
      pieces.push(...piecesOf(kernel, { variant, target: PORTABLE_WEBGPU, rank: 0 }));
  } catch (error) {
    if (!(error instanceof CompileError) || pieces.length === 0) throw error;
    webgpuRefusal = error.diagnostic.message;
    options.onNote?.(`the module runs on wasm only: ${webgpuRefusal}`);
  }
  let result = assemble(kernel, plan, pieces);
  for (const build of optionalBuilds(kernel, variant, options)) {
    if (!pieces.some(({ target }) => target.kind === build.target.kind)) continue;
    const more = [...pieces, ...piecesOf(kernel, build)];
    const larger = assemble(kernel, plan, more);
    const wasAskedFor = build.rank === ASKED_FOR;
    if (wasAskedFor || moduleCode([larger]).length <= SIZE_BUDGET) [pieces, result] = [more, larger];
  }
  return { ...result, webgpuRefusal };
}

const ASKED_FOR = 2;

/** In order of their worth. */
function optionalBuilds(kernel: JitKernel, general: Variant, options: TargetOptions): Build[] {
  const isArray = runTimeNames(kernel.definition, general).map((name) => isArrayType(general.types[name]));
  const withArrays = (change: (facts: ArgumentFacts, index: number) => ArgumentFacts): Variant => ({
    ...general,
    knowledge: "overlap",
    facts: general.facts.map((facts, index) => (isArray[index] ? { ...facts, ...change(facts, index) } : facts)),
  });
  const usual = withArrays(({ divisibility = 1 }) => ({ divisibility: Math.max(divisibility, VECTOR_BYTES) }));
  const firstArray = isArray.indexOf(true);
  const overlapping = withArrays((_, index) => ({ sharesWith: index > firstArray ? firstArray : undefined }));
  const gpu = targetFor("webgpu", options);
  return [
    literal(gpu) === literal(PORTABLE_WEBGPU) ? [] : { variant: usual, target: gpu, rank: ASKED_FOR },
    { variant: usual, target: { ...PORTABLE_WASM, relaxedSimd: true }, rank: 1 },
    // With all arrays in one binding, the launch copies them there and back, and keeps any overlap.
    { variant: overlapping, target: PORTABLE_WEBGPU, rank: -1 },
    { variant: usual, target: PORTABLE_WEBGPU, rank: 1 },
  ].flat();
}

function piecesOf(kernel: JitKernel, build: Build): Piece[] {
  const { variant, target } = build;
  const module = advance(buildModule(kernel, variant), "low", variant, target);
  const targets = target.kind === "wasm" ? [target, { ...target, sharedMemory: true }] : [target];
  return targets.map((each) => ({ ...build, target: each, code: emit(module, kernel, variant, each) }));
}

function assemble(kernel: JitKernel, { variant, defaults }: AheadOfTime, pieces: readonly Piece[]): PrecompiledKernel {
  // Code of one target stays together, where it compresses best.
  const ordered = pieces.toSorted(
    (a, b) => Number(a.target.kind === "wasm") - Number(b.target.kind === "wasm") || b.rank - a.rank,
  );
  const codes = ordered.map(({ code }) => bytesOf(code));
  const joined = new Uint8Array(codes.reduce((sum, code) => sum + code.length, 0));
  let end = 0;
  const variants = ordered.map((piece, index) => {
    joined.set(codes[index], end);
    end += codes[index].length;
    return describePiece(piece, [end - codes[index].length, end]);
  });
  const archive = btoa(Array.from(zlibSync(joined, { level: 9 }), (byte) => String.fromCharCode(byte)).join(""));
  return {
    format: PRECOMPILED_FORMAT,
    name: kernel.name,
    fingerprint: hashText(archive),
    parameters: pieces[0].code.parameters,
    constexprs: mapValues(variant.constexprs, fromConstant),
    defaults: mapValues(defaults, fromConstant),
    variants,
    archive,
  };
}

function bytesOf(code: CompiledKernel): Uint8Array {
  if (code.target === "wasm") return code.binary;
  const bare = code.code.replace(/^ *(\/\/.*\n)?/gm, "");
  return new TextEncoder().encode(toDeltas(bare));
}

function describePiece({ variant, target, code }: Piece, span: PrecompiledVariant["span"]): PrecompiledVariant {
  if (code.target === "wasm" && target.kind === "wasm") {
    const anyOverlap = variant.knowledge === "signature";
    const facts = anyOverlap
      ? variant.facts.map(({ divisibility }) => ({ divisibility, sharesWith: 0 }))
      : variant.facts;
    return { target: "wasm", needs: target, facts, span, scratchBytes: code.scratchBytes };
  }
  if (code.target === "wasm" || target.kind === "wasm") throw new Error("the code is not for its target");
  const { bindings, workgroupSize, workgroupBytes } = code;
  return { target: "webgpu", needs: target, facts: variant.facts, span, bindings, workgroupSize, workgroupBytes };
}
