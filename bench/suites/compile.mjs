// How long compiling takes, and how that grows with the source.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compile, load } from "tilec";
import { medianMs } from "../workloads.mjs";

const pathOf = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

const KERNELS = {
  softmax: { constexprs: { BLOCK: 1024 } },
  attention: { constexprs: { DIM: 64, BM: 64, BN: 64 } },
};
const GROWTH = 10;
/** Sources that grow with `size`. At 1, the kernel has 26 statements, and the file holds 20 kernels. */
const SIZED = {
  kernel10x: (size) => stencil("measured", 8 * size),
  file10x: (size) => Array.from({ length: 20 * size }, (_, k) => stencil(k ? `other${k}` : "measured", 1)).join(""),
};
const STAGES = ["wasm", "wgsl"];
const COMMAND_RUNS = 15;

export const title = "Compile time";
export const names = [...Object.keys(KERNELS), "command", ...Object.keys(SIZED)].flatMap((what) =>
  STAGES.map((stage) => `${what}_${stage}`),
);

export function measure(name) {
  const [what, stage] = name.split("_");
  if (what in SIZED) return measureGrowth(SIZED[what], stage);
  return what === "command" ? measureCommand(stage) : measureWarm(what, stage);
}

/** From the source text to the code, parsing included, in a process that has compiled the kernel before. */
async function measureWarm(name, emit) {
  const { constexprs } = KERNELS[name];
  const source = readFileSync(pathOf(`examples/${name}.tk`), "utf8");
  const ms = await timeCompiling(source, name, { emit, constexprs });
  return { ms, rate: `${Math.round(1000 / ms)} kernels/s` };
}

/** A source ten times the usual size, against one of the usual size. */
async function measureGrowth(sourceOf, emit) {
  const usualMs = await timeCompiling(sourceOf(1), "measured", { emit });
  const ms = await timeCompiling(sourceOf(GROWTH), "measured", { emit });
  return { ms, rate: `${(ms / usualMs).toFixed(1)}x the time` };
}

function timeCompiling(source, name, options) {
  return medianMs((count) => {
    for (let i = 0; i < count; i++) compile(load(source).kernel(name), options);
  });
}

/** Each step loads under a mask, reduces, and stores. */
function stencil(name, steps) {
  const step = (_, k) => `
    x = tl.load(x_ptr + i + ${k}, mask=i + ${k} < n, other=0.0)
    total = total * 0.5 + tl.exp(x - tl.max(x, 0))
    tl.store(out_ptr + ${k} * n + i, total, mask=i < n)`;
  return `
@triton.jit
def ${name}(x_ptr, out_ptr, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    total = tl.zeros([128], tl.float32)${Array.from({ length: steps }, step).join("")}
`;
}

/** `tilec compile` of softmax, taking turns with a Node that does nothing. */
function measureCommand(stage) {
  const words = [pathOf("bin/tilec.js"), "compile", pathOf("examples/softmax.tk"), "-D", "BLOCK=1024"];
  const runs = Array.from({ length: COMMAND_RUNS }, () => [
    timeNode([...words, "--emit", stage, "-o", "-"]),
    timeNode(["-e", "0"]),
  ]);
  const [ms, nodeMs] = [0, 1].map((column) => runs.map((run) => run[column]).sort((a, b) => a - b)[COMMAND_RUNS >> 1]);
  return { ms, rate: `${(ms / nodeMs).toFixed(1)} Node starts` };
}

function timeNode(words) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, words);
  if (status !== 0) throw new Error(String(stderr));
  return performance.now() - start;
}
