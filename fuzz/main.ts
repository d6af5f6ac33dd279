import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import { runCampaign } from "./campaign.js";
import { Comparison, configurationsOf } from "./compare.js";
import { generate } from "./generate/index.js";
import { formatSample, parseSample } from "./sample.js";
import { writeTritonCase } from "./triton-case.js";

function whole(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function targets(text: string): string[] {
  const unknown = text.split(",").find((target) => target === "" || configurationsOf(target).length === 0);
  if (unknown !== undefined) throw new InvalidArgumentError("It must be a list of interp, wasm, webgpu and numpy.");
  return text.split(",");
}

const targetOption = new Option("--target <names>", "what to compare").argParser(targets).default(["wasm", "webgpu"]);
const functionsOption = new Option("--functions", "functions of arrays, in place of kernels");
const fromOption = new Option("--from <seed>", "the first seed").argParser(whole).default(1);

program.name("npm run fuzz --").description("Compares compiled kernels with the interpreter, on generated kernels.");

program
  .command("run", { isDefault: true })
  .description("check a range of seeds, and shrink what fails")
  .addOption(targetOption)
  .addOption(fromOption)
  .addOption(functionsOption)
  .option("--count <n>", "the number of seeds", whole, 20000)
  .option("--jobs <n>", "the number of processes", whole, availableParallelism())
  .option("--folder <path>", "where shrunk failures go", "fixtures/fuzz")
  .option("--keep <n>", "how many failures of one kind to shrink", whole, 3)
  .action(async ({ functions, target, ...campaign }) => {
    const passed = await runCampaign({ ...campaign, configurations: target.flatMap(configurationsOf) }, { functions });
    process.exitCode = passed ? 0 : 1;
  });

program
  .command("show")
  .description("print the kernel of a seed")
  .argument("<seed>", "the seed", whole)
  .addOption(functionsOption)
  .action((seed, options) => console.log(formatSample(generate(seed, options).sample)));

program
  .command("replay")
  .description("run saved kernels again, with the verifier on")
  .argument("<files...>")
  .addOption(targetOption)
  .action(async (files: string[], { target }) => {
    const comparison = new Comparison({ verify: true });
    for (const file of files) {
      const { failures } = await comparison.check(
        parseSample(readFileSync(file, "utf8")),
        target.flatMap(configurationsOf),
      );
      console.log(`${file}: ${failures.map(({ where, message }) => `on ${where}: ${message}`).join("\n") || "ok"}`);
      if (failures.length > 0) process.exitCode = 1;
    }
    await comparison.close();
  });

program
  .command("cases")
  .description("write conformance cases with the interpreter's results, for real Triton to check")
  .argument("<folder>")
  .addOption(fromOption)
  .option("--count <n>", "the number of cases", whole, 300)
  .action(async (folder: string, { from, count }) => {
    const comparison = new Comparison();
    for (let seed = from; seed < from + count; seed++) {
      const { sample } = generate(seed, { forTriton: true });
      writeTritonCase(join(folder, `seed_${seed}`), sample, await comparison.reference(sample));
    }
    await comparison.close();
  });

await program.parseAsync();
