// Kernels that the compiler was not tuned on, each with one ordinary choice of block sizes, beside plain JavaScript.
import { cdiv, openDevice } from "tilec";
import { loadKernels, rateOf, timeLaunch } from "../measure.mjs";
import * as plain from "../plain.mjs";
import { medianMs } from "../workloads.mjs";

export const title = "Speed-up over plain JavaScript, one thread";

const floats = (length, dtype = "fp32") => ({ length, dtype, random: () => Math.random() * 2 - 1 });
const integers = (length, dtype, low, high) => ({
  length,
  dtype,
  random: () => low + Math.floor(Math.random() * (high - low)),
});
const n = 2 ** 22;
const [rows, cols] = [1024, 4000];

// The last array is the output. Arrays go by the kernel's parameter names.
const swiglu = (dtype, WIDE = false) => ({
  kernel: "swiglu",
  plain: plain.swiglu,
  arrays: { gate_ptr: floats(n, dtype), up_ptr: floats(n, dtype), out_ptr: floats(n, dtype) },
  args: { n, BLOCK: 1024, WIDE },
  grid: [n / 1024],
});

function matmul({ M = 500, N = 500, K = 500, dtype = "fp32", transposed = false }) {
  const operand = (length) => (dtype === "i8" ? integers(length, dtype, -128, 128) : floats(length, dtype));
  const [stride_bk, stride_bn] = transposed ? [1, K] : [N, 1];
  return {
    kernel: "grouped_matmul",
    plain: plain.matmul,
    arrays: {
      a_ptr: operand(M * K),
      b_ptr: operand(K * N),
      c_ptr: { length: M * N, dtype: dtype === "i8" ? "i32" : dtype },
    },
    args: { M, N, K, stride_bk, stride_bn, BLOCK_M: 128, BLOCK_N: 128, BLOCK_K: 64, GROUP: 8 },
    grid: [cdiv(M, 128) * cdiv(N, 128)],
    flops: 2 * M * N * K,
  };
}

const byRow = (kernel, reference, arrays, BLOCK) => ({
  kernel,
  plain: reference,
  arrays,
  args: { n_cols: cols, BLOCK },
  grid: [rows],
});
const rmsNorm = (dtype) =>
  byRow(
    "rms_norm",
    plain.rmsNorm,
    { x_ptr: floats(rows * cols, dtype), gain_ptr: floats(cols, dtype), out_ptr: floats(rows * cols, dtype) },
    1024,
  );

const rotary = (INTERLEAVED) => ({
  kernel: "rotary",
  plain: plain.rotary,
  arrays: { x_ptr: floats(n), cos_ptr: floats(1024 * 64), sin_ptr: floats(1024 * 64), out_ptr: floats(n) },
  args: { HEADS: 32, HALF: 64, INTERLEAVED },
  grid: [1024],
});

const heads = floats(4 * 512 * 64);
const flat = (kernel, reference, inputs, args) => ({
  kernel,
  plain: reference,
  arrays: { ...inputs, out_ptr: floats(args.xnumel) },
  args: { ...args, XBLOCK: 1024 },
  grid: [cdiv(args.xnumel, 1024)],
});

const WORKLOADS = {
  swiglu: swiglu("fp32"),
  swiglu_f16: swiglu("fp16"),
  swiglu_bf16: swiglu("bf16"),
  swiglu_i64_offsets: swiglu("fp32", true),
  matmul_grouped: matmul({}),
  matmul_transposed: matmul({ transposed: true }),
  matmul_f16: matmul({ dtype: "fp16" }),
  matmul_int8: matmul({ dtype: "i8" }),
  dequantize_int4: {
    kernel: "dequantize_int4",
    plain: plain.dequantizeInt4,
    arrays: { packed_ptr: integers(n / 8, "i32", -(2 ** 31), 2 ** 31), scale_ptr: floats(n / 128), out_ptr: floats(n) },
    args: { n, GROUP: 128, BLOCK: 1024 },
    grid: [n / 1024],
  },
  causal_attention: {
    kernel: "causal_attention",
    plain: plain.causalAttention,
    arrays: { q_ptr: heads, k_ptr: heads, v_ptr: heads, out_ptr: heads },
    args: { seq_len: 512, scale: 0.125, DIM: 64, BLOCK: 64 },
    grid: [512 / 64, 4],
    flops: 2 * 4 * 512 * 512 * 64,
  },
  rms_norm_looped: rmsNorm("fp32"),
  rms_norm_looped_bf16: rmsNorm("bf16"),
  rotary: rotary(false),
  rotary_interleaved: rotary(true),
  cross_entropy: byRow(
    "cross_entropy",
    plain.crossEntropy,
    { logits_ptr: floats(rows * cols), labels_ptr: integers(rows, "i32", 0, cols), loss_ptr: floats(rows) },
    1024,
  ),
  column_sums: {
    kernel: "column_sums",
    plain: plain.columnSums,
    arrays: { x_ptr: floats(rows * cols), out_ptr: floats(cols) },
    args: { M: rows, N: cols, BLOCK_M: 32, BLOCK_N: 128 },
    grid: [cdiv(cols, 128)],
  },
  gemv: {
    kernel: "gemv",
    plain: plain.gemv,
    arrays: { a_ptr: floats(rows * cols), x_ptr: floats(cols), out_ptr: floats(rows) },
    args: { M: rows, N: cols, BLOCK_M: 16, BLOCK_N: 128 },
    grid: [rows / 16],
  },
  box_blur: {
    kernel: "box_blur",
    plain: plain.boxBlur,
    arrays: { x_ptr: floats(rows * cols), out_ptr: floats(rows * cols) },
    args: { M: rows, N: cols, BLOCK_M: 8, BLOCK_N: 128 },
    grid: [cdiv(cols, 128), rows / 8],
  },
  cumsum: byRow("row_cumsum", plain.cumsum, { x_ptr: floats(rows * cols), out_ptr: floats(rows * cols) }, 4096),
  argmax: byRow(
    "row_argmax",
    plain.argmax,
    { x_ptr: floats(rows * cols), out_ptr: { length: rows, dtype: "i32" } },
    4096,
  ),
  dropout: {
    kernel: "dropout",
    plain: plain.dropout,
    arrays: { x_ptr: floats(n / 4), out_ptr: floats(n / 4) },
    args: { n: n / 4, p: 0.25, seed: 123, BLOCK: 1024 },
    grid: [n / 4 / 1024],
  },
  flat_bias_relu: flat(
    "flat_bias_relu",
    plain.biasRelu,
    { x_ptr: floats(4096 * 770), bias_ptr: floats(770), scale_ptr: floats(64) },
    { xnumel: 4096 * 770, COLS: 770, ROWS: 64 },
  ),
  flat_concat: flat(
    "flat_concat",
    plain.concat,
    { a_ptr: floats(n / 2), b_ptr: floats(n / 2) },
    { xnumel: n, COLS: 64 },
  ),
};

/** Relative to the largest element of the result. */
const TOLERANCE = { fp32: 1e-4, fp16: 1e-3, bf16: 1e-2, i32: 0 };
const BYTES = { fp32: 4, fp16: 2, bf16: 2, i32: 4, i8: 1 };

export const names = Object.keys(WORKLOADS);

export async function measure(name, { portable }) {
  const { kernel, plain: reference, arrays, args, grid, flops } = WORKLOADS[name];
  const device = await openDevice("wasm", { threads: 1, portable });
  const tensors = Object.values(arrays).map(({ length, dtype, random }) =>
    random ? device.tensor(Float64Array.from({ length }, random), dtype) : device.zeros(length, dtype),
  );
  // Read back, the inputs are rounded to their type.
  const inputs = await Promise.all(tensors.map((tensor) => tensor.read()));
  const expected = inputs.pop();
  const baselineMs = await medianMs(
    (count) => {
      for (let i = 0; i < count; i++) reference(inputs, expected, args);
    },
    { warmUpMs: 300, rounds: 3 },
  );
  const named = Object.fromEntries(Object.keys(arrays).map((parameter, index) => [parameter, tensors[index]]));
  const ms = await timeLaunch(device, loadKernels("general.tk").kernel(kernel), grid, { ...named, ...args });
  checkResult(await tensors.at(-1).read(), expected, TOLERANCE[tensors.at(-1).dtype]);
  const bytes = tensors.reduce((sum, { length, dtype }) => sum + length * BYTES[dtype], 0);
  await device.close();
  return { ms, rate: rateOf({ flops, bytes }, ms), baseline: "JavaScript", baselineMs };
}

function checkResult(actual, expected, tolerance) {
  const allowed = tolerance * expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const wrong = expected.findIndex((value, index) => !(Math.abs(actual[index] - value) <= allowed));
  if (wrong >= 0) throw new Error(`wrong result: element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}`);
}
