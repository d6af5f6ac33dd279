// Compile times, beside their budgets.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compile, load } from "tilec";
import { medianMs } from "../workloads.mjs";

const pathOf = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

const KERNELS = {
  softmax: { constexprs: { BLOCK: 1024 }, budgetMs: 10 },
  attention: { constexprs: { DIM: 64, BM: 64, BN: 64 }, budgetMs: 100 },
};
const STAGES = ["wasm", "wgsl"];
const NODE_STARTS = 5;
const COMMAND_RUNS = 15;

export const title = "Compile time: the budget over the time taken";
export const names = [...Object.keys(KERNELS), "command"].flatMap((what) => STAGES.map((stage) => `${what}_${stage}`));

export function measure(name) {
  const [what, stage] = name.split("_");
  return what === "command" ? measureCommand(stage) : measureWarm(what, stage);
}

/** From the source text to the code, parsing included, in a process that has compiled the kernel before. */
async function measureWarm(name, emit) {
  const { constexprs, budgetMs } = KERNELS[name];
  const source = readFileSync(pathOf(`examples/${name}.tk`), "utf8");
  const ms = await medianMs((count) => {
    for (let i = 0; i < count; i++) compile(load(source).kernel(name), { emit, constexprs });
  });
  return { ms, rate: `${Math.round(1000 / ms)} kernels/s`, baseline: "the budget", baselineMs: budgetMs };
}

/** `tilec compile` of softmax, taking turns with a Node that does nothing. */
function measureCommand(stage) {
  const words = [pathOf("bin/tilec.js"), "compile", pathOf("examples/softmax.tk"), "-D", "BLOCK=1024"];
  const runs = Array.from({ length: COMMAND_RUNS }, () => [
    timeNode([...words, "--emit", stage, "-o", "-"]),
    timeNode(["-e", "0"]),
  ]);
  const [ms, nodeMs] = [0, 1].map((column) => runs.map((run) => run[column]).sort((a, b) => a - b)[COMMAND_RUNS >> 1]);
  const rate = `${(ms / nodeMs).toFixed(1)} Node starts`;
  return { ms, rate, baseline: `${NODE_STARTS} starts of Node`, baselineMs: NODE_STARTS * nodeMs };
}

function timeNode(words) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, words);
  if (status !== 0) throw new Error(String(stderr));
  return performance.now() - start;
}
