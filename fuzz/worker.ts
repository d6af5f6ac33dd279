/** The process that runs kernels. It is apart from the command so that a crash or a hang costs one seed, not the run. */
import { Comparison, type Configuration, type Failure } from "./compare.js";
import { type Generated, generate } from "./generate/index.js";
import type { GenerateOptions } from "./generate/kernel.js";
import { formatSample } from "./sample.js";
import { shrink } from "./shrink.js";

export type Request = { readonly seed: number; readonly options: GenerateOptions } & (
  | { readonly task: "check"; readonly configurations: readonly Configuration[] }
  | { readonly task: "shrink"; readonly failure: Failure }
);

/** The text of a small kernel that fails in the same way, opening with what goes wrong. */
async function shrunk(start: Generated, failure: Failure, comparison: Comparison): Promise<string> {
  const configurations = failure.where === "reference" ? [] : [failure.where];
  let { message } = failure;
  const { sample } = await shrink(start, async (candidate) => {
    const { failures } = await comparison.check(candidate.sample, configurations);
    const same = failures.find(({ where, kind }) => where === failure.where && kind === failure.kind);
    message = same?.message ?? message;
    return same !== undefined;
  });
  return `# On ${failure.where}: ${message.split("\n")[0]}\n${formatSample(sample)}`;
}

const comparison = new Comparison();

process.on("message", async (request: Request) => {
  const generated = generate(request.seed, request.options);
  process.send?.(
    request.task === "check"
      ? await comparison.check(generated.sample, request.configurations)
      : await shrunk(generated, request.failure, comparison),
  );
});
process.on("disconnect", () => process.exit());
