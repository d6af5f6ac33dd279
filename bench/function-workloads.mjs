// The workloads on which functions of arrays meet the peers. They have the same sizes on both targets.
import { decoderWorkload } from "./decoder.mjs";
import { erf, sum } from "./workloads.mjs";

/** `layer_norm(gelu(x @ w + b) + r)` */
function blockWorkload({ rows, cols, eps }) {
  return {
    inputShapes: [[rows, cols], [cols, cols], [cols], [rows, cols], [cols], [cols]],
    scales: [1, cols ** -0.5],
    outputShape: [rows, cols],
    flops: 2 * rows * cols * cols,
    reference([x, w, b, r, gain, bias], i) {
      const [col, start] = [i % cols, i - (i % cols)];
      const row = Array.from({ length: cols }, (_, j) => {
        const linear = b[j] + sum(cols, (k) => x[start + k] * w[k * cols + j]);
        return 0.5 * linear * (1 + erf(linear * Math.SQRT1_2)) + r[start + j];
      });
      const mean = sum(cols, (j) => row[j]) / cols;
      const variance = sum(cols, (j) => (row[j] - mean) ** 2) / cols;
      return ((row[col] - mean) / Math.sqrt(variance + eps)) * gain[col] + bias[col];
    },
  };
}

const GPT2_SMALL = { layers: 12, heads: 12, width: 768, vocabulary: 50257, context: 128, tokens: 16 };
const TOY = { layers: 2, heads: 2, width: 32, vocabulary: 300, context: 16, tokens: 8 };

export function functionWorkloads(small = false) {
  const workload = (kernel, make, given) => {
    const sizes = { ...given, eps: 1e-5 };
    return { kernel, sizes, peers: ["ort", "jax"], ...make(sizes) };
  };
  const cols = small ? 32 : 768;
  return {
    block_4096: workload("block", blockWorkload, { rows: 4096, cols }),
    block_64: workload("block", blockWorkload, { rows: 64, cols }),
    decode: workload("decode", decoderWorkload, small ? TOY : GPT2_SMALL),
  };
}
