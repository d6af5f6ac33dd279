// `--emit js`: a kernel as plain data, with code for every device.
import type { ArgumentFacts } from "../abi/compiled.js";
import { PRECOMPILED_FORMAT, type PrecompiledKernel } from "../abi/precompiled.js";
import { PORTABLE_WASM, PORTABLE_WEBGPU, type Target } from "../abi/target.js";
import { isArrayType } from "../abi/types.js";
import type { AheadOfTime } from "../driver/ahead-of-time.js";
import type { TargetOptions } from "../driver/compile-options.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { fromConstant, mapValues } from "../driver/constants.js";
import { compileUnit, hasTarget, unitOf } from "../driver/lowering.js";
import { targetFor } from "../driver/targets.js";
import { runTimeNames, type Variant } from "../driver/variant.js";
import { hashText } from "../ir/hash.js";
import { CompileError } from "../ir/index.js";
import { VECTOR_BYTES } from "../runtime/engine.js";
import { type Piece, packPieces } from "./archive.js";
import { literal, moduleCode } from "./module-text.js";

/** Builds that are only faster, or serve rarer launches, are left out of a module that would be larger than this. */
const SIZE_BUDGET = 50_000;

/** What a build is for, in the order in which a launch tries them. */
const PURPOSES = ["requested", "faster", "general", "overlapping"] as const;

interface Build {
  readonly purpose: (typeof PURPOSES)[number];
  readonly variant: Variant;
  readonly target: Target;
}

interface PrecompileOptions extends TargetOptions {
  readonly targets: readonly Target["kind"][];
  onNote?(note: string): void;
}

export function precompile(kernel: ConfiguredKernel, plan: AheadOfTime, options: PrecompileOptions): PrecompiledKernel {
  const { definition } = kernel;
  if (hasTarget(definition)) {
    const message = `a module needs several builds, and a dump of ${definition.attrs?.stage} is already one`;
    throw new CompileError(message, definition.location, "start from the views stage or an earlier one");
  }
  const general = generalPieces(kernel, plan.variant, options);
  let { pieces } = general;
  let result = assemble(kernel, plan, pieces);
  for (const build of furtherBuilds(kernel, plan.variant, options)) {
    const isAffordable = (module: PrecompiledKernel): boolean =>
      build.purpose === "requested" || moduleCode([module]).length <= SIZE_BUDGET;
    if (!isAffordable(result) || !pieces.some(({ target }) => target.kind === build.target.kind)) continue;
    const more = [...pieces, ...piecesOf(kernel, build)];
    const larger = assemble(kernel, plan, more);
    if (isAffordable(larger)) [pieces, result] = [more, larger];
  }
  return { ...result, webgpuRefusal: general.webgpuRefusal };
}

/** Code that runs anywhere. A kernel that WebGPU cannot take still makes a module for WebAssembly. */
function generalPieces(
  kernel: ConfiguredKernel,
  variant: Variant,
  { targets, onNote }: PrecompileOptions,
): { pieces: (Piece & Build)[]; webgpuRefusal?: string } {
  const buildFor = (target: Target): (Piece & Build)[] =>
    targets.includes(target.kind) ? piecesOf(kernel, { purpose: "general", variant, target }) : [];
  const wasm = buildFor(PORTABLE_WASM);
  try {
    return { pieces: [...wasm, ...buildFor(PORTABLE_WEBGPU)] };
  } catch (error) {
    if (!(error instanceof CompileError) || wasm.length === 0) throw error;
    onNote?.(`the module runs on wasm only: ${error.diagnostic.message}`);
    return { pieces: wasm, webgpuRefusal: error.diagnostic.message };
  }
}

/** In order of their worth. */
function furtherBuilds(kernel: ConfiguredKernel, general: Variant, options: TargetOptions): Build[] {
  const isArray = runTimeNames(kernel.definition, general).map((name) => isArrayType(general.types[name]));
  const withArrays = (change: (facts: ArgumentFacts, index: number) => ArgumentFacts): Variant => ({
    ...general,
    promises: {},
    facts: general.facts.map((facts, index) => (isArray[index] ? { ...facts, ...change(facts, index) } : facts)),
  });
  const aligned = withArrays(({ divisibility = 1 }) => ({ divisibility: Math.max(divisibility, VECTOR_BYTES) }));
  // With all arrays in one binding, a launch copies them there and back, and so keeps any overlap.
  const firstArray = isArray.indexOf(true);
  const together = withArrays((_, index) => ({ sharesWith: index > firstArray ? firstArray : undefined }));
  const [cpu, gpu] = [targetFor("wasm", options), targetFor("webgpu", options)];
  const builds: Build[] = [
    {
      purpose: literal(cpu).includes("relaxedSimd:true") ? "requested" : "faster",
      variant: aligned,
      target: { ...PORTABLE_WASM, relaxedSimd: true },
    },
    { purpose: "overlapping", variant: together, target: PORTABLE_WEBGPU },
    { purpose: "faster", variant: aligned, target: PORTABLE_WEBGPU },
  ];
  const isPortable = literal(gpu) === literal(PORTABLE_WEBGPU);
  return isPortable ? builds : [{ purpose: "requested", variant: aligned, target: gpu }, ...builds];
}

function piecesOf(kernel: ConfiguredKernel, build: Build): (Piece & Build)[] {
  const { variant, target } = build;
  const targets = target.kind === "wasm" ? [target, { ...target, sharedMemory: true }] : [target];
  return targets.map((each) => ({ ...build, target: each, code: compileUnit(unitOf(kernel, variant), each) }));
}

function assemble(
  { name }: ConfiguredKernel,
  plan: AheadOfTime,
  pieces: readonly (Piece & Build)[],
): PrecompiledKernel {
  const { parameters } = pieces[0].code;
  const packed = packPieces(PURPOSES.flatMap((purpose) => pieces.filter((piece) => piece.purpose === purpose)));
  return {
    format: PRECOMPILED_FORMAT,
    name,
    fingerprint: hashText(literal([parameters, packed])),
    parameters,
    constexprs: mapValues(plan.variant.constexprs, fromConstant),
    defaults: mapValues(plan.defaults, fromConstant),
    ...packed,
  };
}
