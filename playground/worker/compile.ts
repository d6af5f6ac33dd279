import { type ConfiguredKernel, type Dump, dumpStages } from "../../src/driver/index.js";
import type { KernelParameter } from "../../src/frontend/index.js";
import type { Compilation, Listing, Outline, Pipeline, Sketch, TargetName } from "../protocol.js";
import { inSource, lineOf, problemOfError } from "./problems.js";
import { kernelOf, launchOf, programOf } from "./sketch.js";
import { type Subject, subjectOf } from "./subject.js";

export function outline(sketch: Sketch): Outline {
  const program = programOf(sketch);
  const kernel = kernelOf(program, sketch);
  const offered = program.kernels.filter((each) => each === kernel || !each.definition.isHelper);
  return {
    kernels: offered.map(({ name }) => name),
    kernel: kernel.name,
    fields: kernel.parameters.map((parameter) => ({
      name: parameter.name,
      constexpr: parameter.constexpr,
      placeholder: placeholderOf(parameter, kernel),
    })),
  };
}

function placeholderOf({ name, defaultText }: KernelParameter, { definition }: ConfiguredKernel): string {
  if (definition.autotune?.configs.some(({ constexprs }) => Object.hasOwn(constexprs, name))) return "autotuned";
  return definition.heuristics.includes(name) ? "by heuristic" : (defaultText ?? "");
}

export async function compile(sketch: Sketch, { specialise }: { readonly specialise: boolean }): Promise<Compilation> {
  const { kernel, variant, problem } = await subjectOf(sketch);
  const subject = specialise && variant ? { kernel: launchOf(sketch).kernel, variant } : { kernel };
  const start = performance.now();
  const pipelines = { webgpu: pipelineOf(subject, "webgpu"), wasm: pipelineOf(subject, "wasm") };
  const milliseconds = performance.now() - start;
  return { pipelines, milliseconds, isSpecialised: "variant" in subject, launchProblem: problem };
}

/** A fault before the first stage is the source's, and is thrown. A later one is this target's alone. */
function pipelineOf({ kernel, variant }: Subject, target: TargetName): Pipeline {
  const listings: Record<string, Listing> = {};
  try {
    for (const dump of dumpStages(kernel, { target, variant })) {
      const isCode = dump.stage === "wgsl" || dump.stage === "wat";
      if (dump.stage !== "wasm") listings[isCode ? "code" : dump.stage] = listingOf(dump);
    }
    return { listings };
  } catch (error) {
    if (Object.keys(listings).length === 0) throw error;
    return { listings, problem: problemOfError(error) };
  }
}

function listingOf({ contents, locations = [] }: Dump): Listing {
  return { text: String(contents).trimEnd(), origins: locations.map((location) => inSource(location).map(lineOf)) };
}
