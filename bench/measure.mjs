// What the suites share: timing a launch, timing the kernels of kernels.tk, and timing the peers.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { cdiv, load } from "tilec";
import { checkedError, medianMs, pick, randomInputs, sampleIndices } from "./workloads.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export function loadKernels(fileName) {
  return load(readFileSync(pathOf(fileName), "utf8"), { fileName });
}

export function timeLaunch(device, kernel, grid, args) {
  return medianMs(async (count) => {
    for (let i = 0; i < count; i++) await device.launch(kernel, grid, args);
    await device.synchronize();
  });
}

export function rateOf({ flops, bytes }, ms) {
  return `${((flops ?? bytes) / ms / 1e6).toFixed(1)} ${flops ? "GFLOP/s" : "GB/s"}`;
}

const padded = (n) => 2 ** Math.ceil(Math.log2(n));
const inBlocks = ({ n }, { BLOCK }) => [[cdiv(n, BLOCK)], { n }];

/** For each kernel of kernels.tk: its grid and scalar arguments, from the workload's sizes and a config. */
export const LAUNCHES = {
  add: inBlocks,
  gelu: inBlocks,
  softmax: ({ rows, cols }) => [[rows], { row_stride: cols, n_cols: cols, BLOCK: padded(cols) }],
  layer_norm: ({ rows, cols, eps }) => [[rows], { row_stride: cols, n_cols: cols, eps, BLOCK: padded(cols) }],
  block_sums: ({ n, block }) => [[n / block], { n, BLOCK: block }],
  transpose: ({ rows, cols }, { BLOCK_M, BLOCK_N }) => [
    [cdiv(rows, BLOCK_M), cdiv(cols, BLOCK_N)],
    { M: rows, N: cols },
  ],
  matmul: ({ M, N, K }, { BLOCK_M, BLOCK_N }) => [
    [cdiv(N, BLOCK_N), cdiv(M, BLOCK_M)],
    { M, N, K, stride_am: K, stride_ak: 1, stride_bk: N, stride_bn: 1, stride_cm: N, stride_cn: 1 },
  ],
  attention: ({ heads, seq, dim }, { BLOCK_M }) => [
    [cdiv(seq, BLOCK_M), heads],
    { seq_len: seq, scale: dim ** -0.5, HEAD_DIM: dim },
  ],
};

/** The arrays of each kernel, the output last. */
export const ARRAYS = {
  add: ["x_ptr", "y_ptr", "out_ptr"],
  layer_norm: ["x_ptr", "gain_ptr", "bias_ptr", "out_ptr"],
  matmul: ["a_ptr", "b_ptr", "c_ptr"],
  attention: ["q_ptr", "k_ptr", "v_ptr", "out_ptr"],
};

/** The time of a workload of workloads.mjs under the best of `configs`. The result of each is checked. */
export async function timeWorkload(device, workload, configs) {
  const kernel = loadKernels("kernels.tk").kernel(workload.kernel);
  const [inputs, indices] = [randomInputs(workload), sampleIndices(workload)];
  const tensors = inputs.map((data) => device.tensor(data));
  let best = Infinity;
  for (const config of configs) {
    const out = device.zeros(
      workload.outputShape.reduce((a, b) => a * b),
      "fp32",
    );
    const arrays = (ARRAYS[workload.kernel] ?? ["x_ptr", "out_ptr"]).map((name, index) => [
      name,
      tensors[index] ?? out,
    ]);
    const [grid, scalars] = LAUNCHES[workload.kernel](workload.sizes, config);
    best = Math.min(
      best,
      await timeLaunch(device, kernel, grid, { ...Object.fromEntries(arrays), ...scalars, ...config }),
    );
    const result = await out.read();
    checkedError(workload, inputs, indices, pick(result, indices));
    out.dispose();
  }
  for (const tensor of tensors) tensor.dispose();
  return best;
}

const PEER_NAMES = { ort: "ONNX Runtime Web", tfjs: "TensorFlow.js", jax: "jax-js" };

/** Runs every peer on a workload, each in a process of its own. The first call installs them in bench/peers. */
export function fastestPeer(target, name) {
  if (!existsSync(pathOf("peers/node_modules"))) {
    console.error("Installing the peers in bench/peers.");
    const { status } = spawnSync("npm install --no-package-lock", {
      cwd: pathOf("peers"),
      shell: true,
      stdio: ["ignore", 2, 2],
    });
    if (status !== 0) throw new Error("the peers could not be installed");
  }
  const { stdout, stderr } = spawnSync(process.execPath, [pathOf("peers/peers.mjs"), target, name], {
    encoding: "utf8",
  });
  const results = stdout
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  const [fastest] = results.filter(({ ms }) => ms).sort((a, b) => a.ms - b.ms);
  if (!fastest) throw new Error(`no peer ran ${name}\n${stdout}${stderr}`);
  return { baseline: `${PEER_NAMES[fastest.peer]} ${fastest.version}`, baselineMs: fastest.ms };
}
