// What is timed on the GPU beside real Triton. It is plain data, so that triton_times.py can make the same launches.
import { cdiv, openDevice } from "tilec";
import { ARRAYS, LAUNCHES } from "./measure.mjs";
import { workloadsFor } from "./workloads.mjs";

export async function describeGpu() {
  const device = await openDevice("webgpu");
  await device.close();
  return `${device.description}, Node ${process.versions.node}`;
}

const warps = (...counts) => counts.map((num_warps) => ({ num_warps }));
const blocks = (name) => [1024, 2048].map((size) => ({ [name]: size, num_warps: 4 }));
const tiles = (...sizes) =>
  sizes.map(([BLOCK_M, BLOCK_N, BLOCK_K, num_warps]) => ({ BLOCK_M, BLOCK_N, BLOCK_K, num_warps }));

const F32_TILES = tiles([64, 64, 32, 4], [128, 64, 16, 4], [128, 128, 16, 8], [128, 128, 32, 8]);
const F16_TILES = tiles([128, 128, 32, 4], [128, 128, 64, 8], [128, 256, 32, 8], [128, 256, 64, 8]);

/** For each kernel of kernels.tk, the configs of which the best counts. */
export const CONFIGS = {
  add: blocks("BLOCK"),
  gelu: blocks("BLOCK"),
  softmax: warps(2, 4, 8),
  layer_norm: warps(2, 4, 8),
  block_sums: warps(2, 4, 8),
  transpose: [32, 64].map((size) => ({ BLOCK_M: size, BLOCK_N: size, num_warps: 4 })),
  matmul: F32_TILES,
  attention: [
    [64, 32, 4],
    [64, 64, 4],
    [128, 32, 8],
  ].map(([BLOCK_M, BLOCK_N, num_warps]) => ({ BLOCK_M, BLOCK_N, num_warps })),
};

/** An array with random values from `low` up to `high`. The last array of a workload is its output. */
const array = (length, dtype = "fp32", [low, high] = [-1, 1]) => ({ length, dtype, low, high });
const product = (shape) => shape.reduce((a, b) => a * b);

function fromKernelsTk(name, { dtype = "fp32", outputDtype = dtype, configs } = {}) {
  const { kernel, sizes, inputShapes, outputShape, flops } = workloadsFor("webgpu")[name];
  const arrays = [
    ...inputShapes.map((shape) => array(product(shape), dtype)),
    array(product(outputShape), outputDtype),
  ];
  return {
    file: "kernels.tk",
    kernel,
    arrays: Object.fromEntries(
      (ARRAYS[kernel] ?? ["x_ptr", "out_ptr"]).map((parameter, index) => [parameter, arrays[index]]),
    ),
    launches: (configs ?? CONFIGS[kernel]).map((config) => {
      const [grid, scalars] = LAUNCHES[kernel](sizes, config);
      return { grid, args: { ...scalars, ...config } };
    }),
    flops,
  };
}

function general(kernel, arrays, configs, launchFor, flops) {
  const launches = configs.map((config) => {
    const [grid, scalars] = launchFor(config);
    return { grid, args: { ...scalars, ...config } };
  });
  return { file: "general.tk", kernel, arrays, launches, flops };
}

const n = 2 ** 25;
const [rows, cols] = [8192, 4096];

const byRow = (kernel, arrays, BLOCK) => general(kernel, arrays, warps(4, 8), () => [[rows], { n_cols: cols, BLOCK }]);
const flat = (kernel, arrays, scalars) =>
  general(kernel, arrays, blocks("BLOCK"), ({ BLOCK }) => [[n / BLOCK], { n, ...scalars }]);
const swiglu = (dtype) =>
  flat("swiglu", { gate_ptr: array(n, dtype), up_ptr: array(n, dtype), out_ptr: array(n, dtype) }, { WIDE: true });
const rmsNorm = (dtype) =>
  byRow("rms_norm", { x_ptr: array(n, dtype), gain_ptr: array(cols, dtype), out_ptr: array(n, dtype) }, 1024);

function groupedMatmul({ transposed = false, dtype = "fp32", configs = F32_TILES }) {
  const [M, N, K] = [4000, 4000, 4000];
  const [stride_bk, stride_bn] = transposed ? [1, K] : [N, 1];
  const arrays = { a_ptr: array(M * K, dtype), b_ptr: array(K * N, dtype), c_ptr: array(M * N, dtype) };
  const launchFor = ({ BLOCK_M, BLOCK_N }) => [
    [cdiv(M, BLOCK_M) * cdiv(N, BLOCK_N)],
    { M, N, K, stride_bk, stride_bn, GROUP: 8 },
  ];
  return general("grouped_matmul", arrays, configs, launchFor, 2 * M * N * K);
}

const heads = array(64 * 2048 * 64);

export const WORKLOADS = {
  ...Object.fromEntries(Object.keys(workloadsFor("webgpu")).map((name) => [name, fromKernelsTk(name)])),
  matmul_f16: fromKernelsTk("matmul", { dtype: "fp16", outputDtype: "fp32", configs: F16_TILES }),
  matmul_grouped: groupedMatmul({}),
  matmul_transposed: groupedMatmul({ transposed: true }),
  causal_attention: general(
    "causal_attention",
    { q_ptr: heads, k_ptr: heads, v_ptr: heads, out_ptr: heads },
    [32, 64].map((BLOCK) => ({ BLOCK, num_warps: 4 })),
    ({ BLOCK }) => [[2048 / BLOCK, 64], { seq_len: 2048, scale: 0.125, DIM: 64 }],
    2 * 64 * 2048 * 2048 * 64,
  ),
  swiglu_f16: swiglu("fp16"),
  swiglu_bf16: swiglu("bf16"),
  rms_norm_looped: rmsNorm("fp32"),
  rms_norm_looped_f16: rmsNorm("fp16"),
  rms_norm_looped_bf16: rmsNorm("bf16"),
  cross_entropy: byRow(
    "cross_entropy",
    { logits_ptr: array(n), labels_ptr: array(rows, "i32", [0, cols]), loss_ptr: array(rows) },
    1024,
  ),
  cumsum: byRow("row_cumsum", { x_ptr: array(n), out_ptr: array(n) }, cols),
  argmax: byRow("row_argmax", { x_ptr: array(n), out_ptr: array(rows, "i32") }, cols),
  column_sums: general("column_sums", { x_ptr: array(n), out_ptr: array(32768) }, warps(4, 8), () => [
    [256],
    { M: 1024, N: 32768, BLOCK_M: 32, BLOCK_N: 128 },
  ]),
  rotary: general(
    "rotary",
    { x_ptr: array(n), cos_ptr: array(rows * 64), sin_ptr: array(rows * 64), out_ptr: array(n) },
    warps(4, 8),
    () => [[rows], { HEADS: 32, HALF: 64, INTERLEAVED: false }],
  ),
  dropout: flat("dropout", { x_ptr: array(n), out_ptr: array(n) }, { p: 0.25, seed: 123 }),
  dequantize_int4: flat(
    "dequantize_int4",
    { packed_ptr: array(n / 8, "i32", [0, 2 ** 31]), scale_ptr: array(n / 128), out_ptr: array(n) },
    { GROUP: 128 },
  ),
  flat_bias_relu: general(
    "flat_bias_relu",
    { x_ptr: array(32768 * 770), bias_ptr: array(770), scale_ptr: array(64), out_ptr: array(32768 * 770) },
    blocks("XBLOCK"),
    ({ XBLOCK }) => [[cdiv(32768 * 770, XBLOCK)], { xnumel: 32768 * 770, COLS: 770, ROWS: 64 }],
  ),
};

/** Inputs repeat after this many elements, which keeps them quick to make. It is prime, so rows still differ. */
export const PERIOD = 250007;

/** The value at an index of a workload's `turn`-th array. triton_times.py computes the same. */
export function valueAt(index, turn, { dtype, low, high }) {
  const mixed = Math.imul(index + turn * PERIOD, 0x2c1b3c6d) >>> 0;
  const value = low + ((Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39) >>> 0) / 2 ** 32) * (high - low);
  return dtype === "i32" ? Math.floor(value) : value;
}

/** The places in an output at which the two results are compared. */
export const samplesOf = ({ length }) =>
  Array.from({ length: 200 }, (_, turn) => Math.floor(((turn * 0.6180339887) % 1) * length));
