import { type ConfiguredKernel, type Dump, dumpStages, isFunction } from "../../src/driver/index.js";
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
    isFunction: isFunction(kernel),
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
      const name = dump.stage === "wgsl" || dump.stage === "wat" ? "code" : dump.stage;
      if (name !== "wasm") listings[name] = joined(listings[name], listingOf(dump));
    }
    return { listings };
  } catch (error) {
    if (Object.keys(listings).length === 0) throw error;
    return { listings, problem: problemOfError(error) };
  }
}

function listingOf({ contents, locations = [] }: Dump): Listing {
  const text = String(contents).trimEnd();
  return { text, origins: text.split("\n").map((_, line) => inSource(locations[line]).map(lineOf)) };
}

/** A function has a listing for each of its kernels. */
function joined(first: Listing | undefined, next: Listing): Listing {
  return first ? { text: `${first.text}\n\n${next.text}`, origins: [...first.origins, [], ...next.origins] } : next;
}
