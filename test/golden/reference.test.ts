// The parts of the manual that are generated from the code. `npm run golden` rewrites them.
import { expect, test } from "vitest";
import { passesFor } from "../../src/driver/pipeline.js";
import { arith, array, cpu, gpu, isOpDef, math, OPS, type OpDef, scf, tt, vector, view } from "../../src/ir/index.js";
import { LIMITS } from "../../src/ir/limits.js";
import { readProjectFile } from "../support/files.js";
import { expectSection, table } from "./pages.js";

const DIALECTS = { array, tt, arith, math, scf, view, vector, cpu, gpu };

const PURPOSES = {
  array:
    "Functions of whole arrays, before `ttir`. Their tensors have any shape, and the other dialects' elementwise ops.",
  tt: "Triton's own ops, with Triton's names and syntax.",
  arith: "Arithmetic on scalars, tiles and vectors alike. Integers have no sign; the ops do.",
  math: "Functions that the `low` stage expands wherever a target lacks them.",
  scf: "Structured control flow, which both targets need.",
  view: "Memory access from the `views` stage on, in place of tiles of pointers.",
  vector: "Short vectors, which have replaced all tiles by the end of the `vector` stage.",
  cpu: "What only WebAssembly has.",
  gpu: "What only WebGPU has.",
};

const COUNT_MARKS = { optional: "?", variadic: "..." };

function opRow({ name, operands, attrs, traits, summary }: OpDef): string[] {
  const inputs = Object.entries(operands).map(([operand, { count }]) => operand + (COUNT_MARKS[count] ?? ""));
  const settings = Object.entries(attrs).map(([attr, { accepts }]) => attr + (accepts(undefined) ? "?" : ""));
  const signature = [inputs.join(", "), settings.length > 0 && `{${settings.join(", ")}}`].filter(Boolean).join(" ");
  return [`\`${name}\``, signature && `\`${signature}\``, summary, traits.join(", ")];
}

test("docs/ir.md lists every op", async () => {
  const opsOf = (dialect) => Object.values(dialect).filter(isOpDef);
  expect(Object.values(DIALECTS).flatMap(opsOf)).toHaveLength(OPS.size);
  const sections = Object.entries(DIALECTS).map(([name, dialect]) => {
    const rows = opsOf(dialect).map(opRow).sort();
    return `## ${name}\n\n${PURPOSES[name]}\n\n${table(["Op", "Operands", "Meaning", "Traits"], rows)}`;
  });
  await expectSection("docs/ir.md", "ops", sections.join("\n"));
});

test("docs/passes.md lists every pass", async () => {
  const rows = Array.from(passesFor().values(), ({ name, summary }) => [`\`${name}\``, summary]);
  await expectSection("docs/passes.md", "passes", table(["Pass", "What it does"], rows));
});

test("docs/limits.md states every limit", async () => {
  const source = readProjectFile("src/ir/limits.ts");
  const rows = Object.entries(LIMITS).map(([name, limit]) => {
    const [, comment] = source.match(new RegExp(`/\\*\\* (.*?)\\.? \\*/\n  ${name}:`));
    return [comment, limit.toLocaleString("en")];
  });
  await expectSection("docs/limits.md", "limits", table(["What", "At most"], rows));
});

const HEADLINES = {
  models: "Real models on the GPU, over Triton itself on CUDA",
  "models-wasm": "Real models on one CPU thread, over a plain copy of as many bytes",
  wasm: "Kernels on one CPU thread, over the fastest of ONNX Runtime Web, TensorFlow.js and jax-js",
  webgpu: "Kernels on the GPU, over the fastest of ONNX Runtime Web, TensorFlow.js and jax-js",
  "webgpu-triton": "Kernels on the GPU, over Triton itself on CUDA",
};

test("the README's speeds are those of docs/performance.md", async () => {
  const page = readProjectFile("docs/performance.md");
  const rows = Object.entries(HEADLINES).flatMap(([suite, label]) => {
    const [results] = page.match(new RegExp(`<!-- ${suite} -->[^]*<!-- /${suite} -->`));
    const mean = results.match(/Geometric mean: ([\d.]+x)/)?.[1];
    const workloads = Array.from(results.matchAll(/^\| (\S+) \|.* ([\d.]+)x \|$/gm), ([, name, factor]) => ({
      name,
      factor,
    }));
    const ranked = workloads.sort((a, b) => a.factor - b.factor).map(({ name, factor }) => `${factor}x, ${name}`);
    return mean ? [[label, `**${mean}**`, ranked.at(0), ranked.at(-1)]] : [];
  });
  await expectSection("README.md", "speeds", table(["Speed-up", "Geometric mean", "Lowest", "Highest"], rows));
});
