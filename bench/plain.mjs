// The kernels of general.tk as plain JavaScript loops: the baseline, and the reference for their results.

export function swiglu([gate, up], out) {
  for (let i = 0; i < out.length; i++) out[i] = (gate[i] / (1 + Math.exp(-gate[i]))) * up[i];
}

export function matmul([a, b], out, { M, N, K, stride_bk }) {
  out.fill(0);
  for (let m = 0; m < M; m++) {
    // The inner loop runs along whichever axis of b is contiguous.
    if (stride_bk === 1) for (let n = 0; n < N; n++) out[m * N + n] = dot(a, m * K, b, n * K, K);
    else for (let k = 0; k < K; k++) addScaled(out, m * N, b, k * N, N, a[m * K + k]);
  }
}

function dot(a, aStart, b, bStart, length) {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += a[aStart + i] * b[bStart + i];
  return sum;
}

function addScaled(target, targetStart, source, sourceStart, length, factor) {
  for (let i = 0; i < length; i++) target[targetStart + i] += factor * source[sourceStart + i];
}

export function dequantizeInt4([packed, scale], out, { GROUP }) {
  for (let i = 0; i < out.length; i++) out[i] = (((packed[i >> 3] >> ((i & 7) * 4)) & 15) - 8) * scale[(i / GROUP) | 0];
}

export function causalAttention([q, k, v], out, { seq_len, DIM, scale }) {
  out.fill(0);
  const weights = new Float32Array(seq_len);
  for (let row = 0; row < out.length / DIM; row++) {
    const count = (row % seq_len) + 1;
    const head = (row + 1 - count) * DIM;
    let [peak, total] = [-Infinity, 0];
    for (let key = 0; key < count; key++) {
      weights[key] = dot(q, row * DIM, k, head + key * DIM, DIM) * scale;
      peak = Math.max(peak, weights[key]);
    }
    for (let key = 0; key < count; key++) {
      weights[key] = Math.exp(weights[key] - peak);
      total += weights[key];
    }
    for (let key = 0; key < count; key++) addScaled(out, row * DIM, v, head + key * DIM, DIM, weights[key] / total);
  }
}

export function rmsNorm([x, gain], out, { n_cols }) {
  for (let row = 0; row < x.length; row += n_cols) {
    const scale = 1 / Math.sqrt(dot(x, row, x, row, n_cols) / n_cols + 1e-6);
    for (let col = 0; col < n_cols; col++) out[row + col] = x[row + col] * scale * gain[col];
  }
}

export function rotary([x, cos, sin], out, { HEADS, HALF, INTERLEAVED }) {
  const [step, apart] = INTERLEAVED ? [2, 1] : [1, HALF];
  for (let row = 0; row < x.length / (2 * HALF); row++) {
    const angles = Math.floor(row / HEADS) * HALF;
    for (let pair = 0, at = row * 2 * HALF; pair < HALF; pair++, at += step) {
      out[at] = x[at] * cos[angles + pair] - x[at + apart] * sin[angles + pair];
      out[at + apart] = x[at + apart] * cos[angles + pair] + x[at] * sin[angles + pair];
    }
  }
}

export function crossEntropy([logits, labels], out, { n_cols }) {
  for (let row = 0; row < out.length; row++) {
    const start = row * n_cols;
    let [peak, total] = [-Infinity, 0];
    for (let col = 0; col < n_cols; col++) peak = Math.max(peak, logits[start + col]);
    for (let col = 0; col < n_cols; col++) total += Math.exp(logits[start + col] - peak);
    out[row] = peak + Math.log(total) - logits[start + labels[row]];
  }
}

export function columnSums([x], out, { M, N }) {
  out.fill(0);
  for (let row = 0; row < M; row++) addScaled(out, 0, x, row * N, N, 1);
}

export function gemv([a, x], out, { M, N }) {
  for (let row = 0; row < M; row++) {
    let sum = 0;
    for (let col = 0; col < N; col++) sum += a[row * N + col] * x[col];
    out[row] = sum;
  }
}

export function boxBlur([x], out, { M, N }) {
  const threeAt = (start, col) =>
    x[start + Math.max(col - 1, 0)] + x[start + col] + x[start + Math.min(col + 1, N - 1)];
  for (let row = 0; row < M; row++) {
    const [above, here, below] = [Math.max(row - 1, 0) * N, row * N, Math.min(row + 1, M - 1) * N];
    for (let col = 0; col < N; col++)
      out[here + col] = (threeAt(above, col) + threeAt(here, col) + threeAt(below, col)) / 9;
  }
}

export function cumsum([x], out, { n_cols }) {
  for (let row = 0; row < x.length; row += n_cols) {
    for (let col = 0, sum = 0; col < n_cols; col++) {
      sum += x[row + col];
      out[row + col] = sum;
    }
  }
}

export function argmax([x], out, { n_cols }) {
  for (let row = 0; row < out.length; row++) {
    let [best, peak] = [0, -Infinity];
    for (let col = 0; col < n_cols; col++) {
      if (x[row * n_cols + col] <= peak) continue;
      peak = x[row * n_cols + col];
      best = col;
    }
    out[row] = best;
  }
}

function mulHigh(a, b) {
  const carried = (a >>> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >>> 16);
  const middle = (a & 0xffff) * (b >>> 16) + (carried & 0xffff);
  return ((a >>> 16) * (b >>> 16) + (carried >>> 16) + (middle >>> 16)) | 0;
}

/** Triton's `rand`: the first word of Philox 4x32 with ten rounds, scaled to [0, 1). */
function rand(seed, offset) {
  let c0 = offset;
  let c1 = 0;
  let c2 = 0;
  let c3 = 0;
  for (let round = 0; round < 10; round++) {
    const next0 = mulHigh(0xcd9e8d57 | 0, c2) ^ c1 ^ (seed + Math.imul(round, 0x9e3779b9));
    const next2 = mulHigh(0xd2511f53 | 0, c0) ^ c3 ^ Math.imul(round, 0xbb67ae85);
    c1 = Math.imul(0xcd9e8d57, c2);
    c3 = Math.imul(0xd2511f53, c0);
    c0 = next0;
    c2 = next2;
  }
  return Math.fround(Math.fround(c0 < 0 ? ~c0 : c0) * Math.fround(4.6566127342e-10));
}

export function dropout([x], out, { p, seed }) {
  for (let i = 0; i < x.length; i++) out[i] = rand(seed, i) > p ? x[i] / (1 - p) : 0;
}

export function biasRelu([x, bias, scale], out, { COLS, ROWS }) {
  for (let row = 0; row < x.length / COLS; row++) {
    const factor = scale[row % ROWS];
    for (let col = 0; col < COLS; col++) out[row * COLS + col] = Math.max(x[row * COLS + col] * factor + bias[col], 0);
  }
}

export function concat([a, b], out, { COLS }) {
  for (let at = 0; at < a.length; at += COLS) {
    out.set(a.subarray(at, at + COLS), 2 * at);
    out.set(b.subarray(at, at + COLS), 2 * at + COLS);
  }
}
