// The benchmark workloads: their sizes on each target, their inputs, and how a result is timed and checked.

export const product = (shape) => shape.reduce((a, b) => a * b, 1);
export const sum = (n, term) => {
  let total = 0;
  for (let i = 0; i < n; i++) total += term(i);
  return total;
};

export const pick = (data, indices) => indices.map((i) => data[i]);

/** Taylor series; exact to double precision for |x| < 2. */
export function erf(x) {
  let total = 0;
  for (let n = 0, term = x; n < 40; n++, term *= (-x * x) / n) total += term / (2 * n + 1);
  return (total * 2) / Math.sqrt(Math.PI);
}

// Each kernel of kernels.tk: f32 input and output shapes, work per run, and `reference(inputs, i)`, element i of the output.
const kernels = {
  add: ({ n }) => ({
    inputShapes: [[n], [n]],
    outputShape: [n],
    bytes: 12 * n,
    reference: ([x, y], i) => x[i] + y[i],
  }),
  gelu: ({ n }) => ({
    inputShapes: [[n]],
    outputShape: [n],
    bytes: 8 * n,
    reference: ([x], i) => 0.5 * x[i] * (1 + erf(x[i] * Math.SQRT1_2)),
  }),
  softmax: ({ rows, cols }) => ({
    inputShapes: [[rows, cols]],
    outputShape: [rows, cols],
    bytes: 8 * rows * cols,
    reference: ([x], i) => Math.exp(x[i]) / sum(cols, (j) => Math.exp(x[i - (i % cols) + j])),
  }),
  layer_norm: ({ rows, cols, eps }) => ({
    inputShapes: [[rows, cols], [cols], [cols]],
    outputShape: [rows, cols],
    bytes: 8 * rows * cols,
    reference([x, gain, bias], i) {
      const col = i % cols;
      const mean = sum(cols, (j) => x[i - col + j]) / cols;
      const variance = sum(cols, (j) => (x[i - col + j] - mean) ** 2) / cols;
      return ((x[i] - mean) / Math.sqrt(variance + eps)) * gain[col] + bias[col];
    },
  }),
  block_sums: ({ n, block }) => ({
    inputShapes: [[n / block, block]],
    outputShape: [n / block],
    bytes: 4 * n,
    reference: ([x], i) => sum(block, (j) => x[i * block + j]),
  }),
  transpose: ({ rows, cols }) => ({
    inputShapes: [[rows, cols]],
    outputShape: [cols, rows],
    bytes: 8 * rows * cols,
    reference: ([x], i) => x[(i % rows) * cols + Math.floor(i / rows)],
  }),
  matmul: ({ M, N, K }) => ({
    inputShapes: [
      [M, K],
      [K, N],
    ],
    outputShape: [M, N],
    flops: 2 * M * N * K,
    reference: ([a, b], i) => sum(K, (k) => a[Math.floor(i / N) * K + k] * b[k * N + (i % N)]),
  }),
  attention: ({ heads, seq, dim }) => ({
    inputShapes: Array(3).fill([heads, seq, dim]),
    outputShape: [heads, seq, dim],
    flops: 4 * heads * seq * seq * dim,
    reference([q, k, v], i) {
      const [headStart, col] = [i - (i % (seq * dim)), i % dim];
      const score = (key) => sum(dim, (d) => q[i - col + d] * k[headStart + key * dim + d]) / Math.sqrt(dim);
      const weights = Array.from({ length: seq }, (_, key) => Math.exp(score(key)));
      return sum(seq, (key) => weights[key] * v[headStart + key * dim + col]) / sum(seq, (key) => weights[key]);
    },
  }),
};

const eps = 1e-5;
const block = 4096;
const table = {
  add_small: { kernel: "add", wasm: { n: 2 ** 16 }, small: { n: 2 ** 12 } },
  add: { kernel: "add", wasm: { n: 2 ** 24 }, webgpu: { n: 2 ** 25 }, small: { n: 2 ** 14 } },
  gelu: { kernel: "gelu", wasm: { n: 2 ** 24 }, webgpu: { n: 2 ** 25 }, small: { n: 2 ** 14 } },
  softmax: {
    kernel: "softmax",
    wasm: { rows: 4096, cols: 1024 },
    webgpu: { rows: 32768, cols: 1024 },
    small: { rows: 16, cols: 1024 },
  },
  softmax_ragged: {
    kernel: "softmax",
    wasm: { rows: 4096, cols: 781 },
    webgpu: { rows: 32768, cols: 781 },
    small: { rows: 16, cols: 781 },
  },
  layer_norm: {
    kernel: "layer_norm",
    wasm: { rows: 4096, cols: 1024, eps },
    webgpu: { rows: 32768, cols: 1024, eps },
    small: { rows: 16, cols: 1024, eps },
  },
  block_sums: {
    kernel: "block_sums",
    wasm: { n: 2 ** 24, block },
    webgpu: { n: 2 ** 25, block },
    small: { n: 2 ** 16, block },
  },
  transpose: {
    kernel: "transpose",
    wasm: { rows: 2048, cols: 2048 },
    webgpu: { rows: 32768, cols: 1024 },
    small: { rows: 256, cols: 64 },
  },
  matmul_512: { kernel: "matmul", wasm: { M: 512, N: 512, K: 512 }, small: { M: 64, N: 64, K: 64 } },
  matmul: {
    kernel: "matmul",
    wasm: { M: 1024, N: 1024, K: 1024 },
    webgpu: { M: 4096, N: 4096, K: 4096 },
    small: { M: 128, N: 128, K: 128 },
  },
  matmul_ragged: {
    kernel: "matmul",
    wasm: { M: 1000, N: 999, K: 1001 },
    webgpu: { M: 4000, N: 3999, K: 4001 },
    small: { M: 100, N: 99, K: 101 },
  },
  attention: {
    kernel: "attention",
    wasm: { heads: 8, seq: 1024, dim: 64 },
    webgpu: { heads: 64, seq: 2048, dim: 64 },
    small: { heads: 2, seq: 128, dim: 64 },
  },
};

/** The workloads of "wasm" or "webgpu" by name: { kernel, sizes, inputShapes, outputShape, bytes or flops, reference }. */
export function workloadsFor(target, small = false) {
  const rows = Object.entries(table).filter(([, row]) => row[target]);
  return Object.fromEntries(
    rows.map(([name, row]) => {
      const sizes = small ? row.small : row[target];
      return [name, { kernel: row.kernel, sizes, ...kernels[row.kernel](sizes) }];
    }),
  );
}

/** One Float32Array per input, uniform in [-1, 1) times its scale. */
export function randomInputs({ inputShapes, scales = [] }) {
  return inputShapes.map((shape, index) => {
    const [data, scale] = [new Float32Array(product(shape)), scales[index] ?? 1];
    for (let i = 0; i < data.length; i++) data[i] = (Math.random() * 2 - 1) * scale;
    return data;
  });
}

/** Flat output positions to check: all of a few, or else the first, the last and some at random. */
export function sampleIndices({ outputShape }) {
  const n = product(outputShape);
  if (n <= 200) return Array.from({ length: n }, (_, i) => i);
  return [0, n - 1, ...Array.from({ length: 198 }, () => Math.floor(Math.random() * n))];
}

/** The largest error of `values` (the output at `indices`) relative to the largest expected value; throws above 1e-4. */
export function checkedError({ reference }, inputs, indices, values) {
  const expected = indices.map((i) => reference(inputs, i));
  const error =
    Math.max(...expected.map((want, i) => Math.abs(values[i] - want))) / Math.max(...expected.map(Math.abs));
  if (!(error <= 1e-4)) throw new Error(`wrong result: error ${error}`);
  return Number(error.toPrecision(2));
}

/** Median ms per run, where `runBatch(count)` completes `count` runs. Warms up, then sizes batches to about 100 ms. */
export async function medianMs(runBatch, { warmUpMs = 1000, rounds = 7, maxCount = 64 } = {}) {
  const msPerRun = async (count) => {
    const start = performance.now();
    await runBatch(count);
    return (performance.now() - start) / count;
  };
  await runBatch(1);
  let count = 1;
  for (const end = performance.now() + warmUpMs; performance.now() < end; )
    count = Math.min(maxCount, Math.ceil(100 / (await msPerRun(count))));
  const samples = [];
  while (samples.length < rounds) samples.push(await msPerRun(count));
  return Number(samples.sort((a, b) => a - b)[rounds >> 1].toPrecision(4));
}
