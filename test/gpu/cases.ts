// Kernels that reach each path of the GPU passes, at sizes that take several rounds within WebGPU's default limits.
import { load } from "../../src/driver/index.js";
import type { Device } from "../../src/runtime/api.js";

/** Small whole numbers, so that sums and products come out the same in any order. */
type ArraySpec = readonly [dtype: string, length: number, low?: number, high?: number];

export interface Case {
  readonly body: string;
  readonly arrays: Readonly<Record<string, ArraySpec>>;
  readonly scalars?: Readonly<Record<string, number>>;
  readonly grid?: readonly number[];
}

const HELPERS = `
@triton.jit
def affine(a1, b1, a2, b2):
    return a1 * a2, b1 * a2 + b2

@triton.jit
def larger(a, b):
    if a > b:
        result = a
    else:
        result = b + 0 * a
    return result
`;

export function kernelFor({ body, arrays, scalars = {} }: Case) {
  const parameters = [...Object.keys(arrays), ...Object.keys(scalars).filter((name) => name !== "num_warps")];
  const indented = (body.startsWith("\n") ? body.replace(/^ {6}/gm, "") : body).replace(/^/gm, "    ");
  const source = `import triton\nimport triton.language as tl\n${HELPERS}\n@triton.jit\ndef main(${parameters}):\n${indented}\n`;
  return load(source).kernel("main").with({ verify: true });
}

/** The contents of every array after the launch. */
export async function runCase(device: Device, testCase: Case): Promise<unknown[]> {
  let seed = 1;
  const next = () => {
    seed = (seed * 48271) % 2147483647;
    return seed;
  };
  const tensors = Object.entries(testCase.arrays).map(([name, [dtype, length, low = -4, high = 5]]) => {
    const values = Float64Array.from({ length }, () => low + (next() % (high - low)));
    return [name, device.tensor(values, dtype)];
  });
  await device.launch(kernelFor(testCase), testCase.grid ?? [1], {
    ...Object.fromEntries(tensors),
    ...testCase.scalars,
  });
  const results = await Promise.all(tensors.map(([, tensor]) => tensor.read()));
  for (const [, tensor] of tensors) tensor.dispose();
  return results;
}

const tile = (rows: number, columns: number) =>
  `tl.arange(0, ${rows})[:, None] * ${columns} + tl.arange(0, ${columns})[None, :]`;

function matmul(dtype: string, [M, N, K]: number[], { depth = 2 * K, transposed = "", num_warps = 4 } = {}): Case {
  const a = transposed.includes("a") ? `rows + (k + ks)[None, :] * ${M}` : "rows * depth + (k + ks)[None, :]";
  const b = transposed.includes("b") ? "cols * depth + (k + ks)[:, None]" : `cols + (k + ks)[:, None] * ${N}`;
  const sum = dtype === "i8" ? "i32" : "fp32";
  return {
    body: `
      rows, cols, ks = tl.arange(0, ${M})[:, None], tl.arange(0, ${N})[None, :], tl.arange(0, ${K})
      acc = tl.load(c + rows * ${N} + cols)
      for k in range(0, depth, ${K}):
          x = tl.load(a + ${a}, (k + ks)[None, :] < depth, 0)
          y = tl.load(b + ${b}, (k + ks)[:, None] < depth, 0)
          acc += tl.dot(x, y)
      tl.store(c + rows * ${N} + cols, acc)`,
    arrays: { a: [dtype, M * depth], b: [dtype, N * depth], c: [sum, M * N] },
    scalars: { depth, num_warps },
  };
}

const batched = (B: number, M: number, K: number): Case => ({
  body: `
      at = tl.arange(0, ${B * M * K})
      x, y = tl.load(a + at).reshape(${B}, ${M}, ${K}), tl.load(b + at).reshape(${B}, ${K}, ${M})
      tl.store(c + tl.arange(0, ${B * M * M}), tl.dot(x, y).reshape(${B * M * M}))`,
  arrays: { a: ["fp32", B * M * K], b: ["fp32", B * M * K], c: ["fp32", B * M * M] },
});

const twoDots = (dtype: string): Case => ({
  body: `
      q = tl.load(a + ${tile(32, 32)})
      acc = tl.zeros((32, 32), tl.float32)
      for start in range(0, n, 16):
          kv = tl.load(b + start * 32 + ${tile(16, 32)})
          scores = tl.dot(q, tl.trans(kv))
          acc = acc * 2 + tl.dot((scores - tl.max(scores, 1)[:, None]).to(q.dtype), kv)
      tl.store(c + ${tile(32, 32)}, acc)`,
  arrays: { a: [dtype, 1024], b: [dtype, 48 * 32], c: ["fp32", 1024] },
  scalars: { n: 48, num_warps: 1 },
});

const crowdedDots = (statistic: string): Case => ({
  body: `
      rows = tl.arange(0, 512)
      q = tl.load(a + ${tile(512, 4)}, rows[:, None] < m, 1)
      acc, sums = tl.zeros((512, 4), tl.float32), tl.zeros((512, 64), tl.float32)
      for start in range(0, n, 64):
          kv = tl.load(b + start * 4 + ${tile(64, 4)})
          scores = tl.where(rows[:, None] >= start + tl.arange(0, 64), tl.dot(q, kv.T), 0.0)
          acc = acc * 2 + tl.dot(scores - tl.max(scores, 1)[:, None], kv)
          sums += scores
      tl.store(c + ${tile(512, 4)}, acc, rows[:, None] < m)
      if n > 64:
          tl.store(d + rows, ${statistic})`,
  arrays: { a: ["fp32", 2048, -1, 2], b: ["fp32", 512, -1, 2], c: ["fp32", 2048], d: ["fp32", 512] },
  scalars: { m: 300, n: 128, num_warps: 8 },
});

const transposition = (dtype: string, M: number, N: number): Case => ({
  body: `tl.store(y + ${tile(N, M)}, tl.trans(tl.load(x + ${tile(M, N)})))`,
  arrays: { x: [dtype, M * N, -100, 100], y: [dtype, M * N] },
});

/** Rows of `n` elements, `stride` apart, each written by its own program. */
const rowCopy = (dtype: string, n: number, stride: number): Case => ({
  body: `
      at = tl.program_id(0) * stride + tl.arange(0, 512)
      tl.store(y + at, tl.load(x + at, tl.arange(0, 512) < n) + 1, tl.arange(0, 512) < n)`,
  arrays: { x: [dtype, 5 * stride], y: [dtype, 5 * stride] },
  scalars: { n, stride, num_warps: 1 },
  grid: [5],
});

const row = (body: string, n: number, dtype = "fp32"): Case => ({ body, arrays: { x: [dtype, n], y: [dtype, n] } });

export const CASES: Readonly<Record<string, Case>> = {
  "a dot of 128x128x64, in rounds": matmul("fp32", [128, 128, 64], { depth: 64, num_warps: 8 }),
  "a dot with a ragged depth": matmul("fp32", [32, 64, 16], { depth: 37 }),
  "a dot of transposed operands": matmul("fp32", [32, 32, 16], { transposed: "ab" }),
  "a dot with fewer results than threads": matmul("fp32", [1, 16, 32]),
  "a dot in a loop of no trip": matmul("fp32", [16, 16, 16], { depth: 0 }),
  "a dot whose early loads are filled, chained and scalar": {
    body: `
      ks, acc = tl.arange(0, 16), tl.zeros((32, 32), tl.float32)
      for k in range(0, n, 16):
          rows = tl.load(picks + k + ks, k + ks < n, 2)
          x = tl.load(a + tl.arange(0, 32)[:, None] * 64 + k + ks, (k + ks < n)[None, :], 3)
          y = tl.load(b + rows[:, None] * 32 + tl.arange(0, 32), (rows > 0)[:, None])
          acc = acc + tl.dot(x, y) * tl.load(a + k) + tl.load(flags + k + tl.arange(0, 32), k < 16, 1)[:, None]
      tl.store(c + ${tile(32, 32)}, acc)`,
    arrays: {
      a: ["fp16", 2048],
      b: ["fp16", 256],
      picks: ["i32", 37, 0, 8],
      flags: ["i1", 32, 0, 2],
      c: ["fp32", 1024],
    },
    scalars: { n: 37 },
  },
  "an int8 dot": matmul("i8", [32, 32, 32]),
  "a bf16 dot": matmul("bf16", [32, 32, 16]),
  "a bf16 dot of transposed operands with a ragged depth": matmul("bf16", [64, 64, 16], {
    depth: 37,
    transposed: "ab",
    num_warps: 8,
  }),
  "a bf16 dot of a constant and of one element a thread, in a loop of a loaded length": {
    body: `
      acc = tl.zeros((64, 64), tl.float32)
      for k in range(tl.load(c).to(tl.int32)):
          acc += tl.dot(tl.full((64, 8), 3, tl.bfloat16), tl.load(b + k * 512 + ${tile(8, 64)}))
      tl.store(c + ${tile(64, 64)}, acc)`,
    arrays: { b: ["bf16", 2048], c: ["fp32", 4096, 2, 5] },
    scalars: { num_warps: 16 },
  },
  "an fp8 dot": matmul("fp8e4nv", [32, 32, 32], { num_warps: 2 }),
  "an f16 dot": matmul("fp16", [64, 32, 32], { num_warps: 2 }),
  "an f16 dot of transposed operands": matmul("fp16", [32, 64, 16], { transposed: "ab", num_warps: 2 }),
  "an f16 dot with a ragged depth": matmul("fp16", [32, 32, 16], { depth: 37, num_warps: 1 }),
  "an f16 dot whose operands take rounds": matmul("fp16", [64, 32, 256], { depth: 256, num_warps: 8 }),
  "an f16 dot whose results take rounds": matmul("fp16", [128, 64, 8], { depth: 16, num_warps: 8 }),
  "a batched dot": batched(4, 8, 16),
  "a batched dot whose thinnest slices do not fit": batched(1024, 2, 4),
  "two dots with a reduction between them": twoDots("fp32"),
  "two f16 dots with a reduction between them": twoDots("fp16"),
  "dots whose rows are cut into chunks, with a mask": crowdedDots("tl.sum(sums, 1)"),
  "crowded dots whose rows meet, and stay whole": crowdedDots("tl.sum(sums, 1) + tl.sum(acc)"),

  "a transposition in rounds": transposition("fp32", 64, 128),
  "a transposition of i64": transposition("i64", 32, 16),
  "a transposition of bytes": transposition("i8", 64, 32),
  "sums along both axes, added up": row(
    `t = tl.load(x + ${tile(32, 32)})\ntl.store(y + tl.arange(0, 32), t.sum(0) + t.sum(1))`,
    1024,
  ),
  "many column sums": row(`tl.store(y + tl.arange(0, 16), tl.load(x + ${tile(512, 16)}).sum(0))`, 8192, "i64"),
  "a reduction with a branch in its combiner": row(
    "tl.store(y, tl.reduce(tl.load(x + tl.arange(0, 256)), 0, larger))",
    256,
  ),
  "a scan of pairs that do not commute, backwards": row(
    `at = ${tile(4, 256)}\n_, t = tl.associative_scan((tl.load(x + at) | 1, tl.load(y + at)), 1, affine, reverse=True)\ntl.store(y + at, t)`,
    1024,
    "i32",
  ),
  "a gather from a tile larger than workgroup memory": row(
    "at = tl.arange(0, 64)\ntl.store(y + at, tl.gather(tl.load(x + tl.arange(0, 8192)), at * 127, 0))",
    8192,
  ),
  "a histogram with more bins than counters": {
    body: "tl.store(y + tl.arange(0, 2048), tl.histogram(tl.load(x + tl.arange(0, 512)), 2048))",
    arrays: { x: ["i32", 512, 0, 2048], y: ["i32", 2048] },
  },
  "halves that threads must swap to split": row(
    "at = tl.arange(0, 16)\na, b = tl.split(tl.load(x + tl.arange(0, 32)).reshape(16, 2))\ntl.store(y + tl.arange(0, 32), tl.join(b, a + at).reshape(32))",
    32,
  ),

  "a row of 2^20, reduced and stored in place": {
    body: "at = tl.arange(0, 1048576)\nt = tl.load(x + at, at < n, 0)\ntl.store(x + at, t - tl.sum(t) + tl.argmax(t, 0), at < n)",
    arrays: { x: ["fp32", 70001] },
    scalars: { n: 70001 },
  },
  "a huge tile whose rows are reduced": row(
    `t = tl.load(x + ${tile(256, 256)})\ntl.store(y + ${tile(256, 256)}, t - t.max(1)[:, None])`,
    65536,
  ),
  "a huge tile that is stored over itself, shifted": {
    ...row("at = tl.arange(0, 4096)\ntl.store(x + at + 4, tl.load(x + at))", 4100),
    scalars: { num_warps: 1 },
  },

  "f32 rows that end within a quad": rowCopy("fp32", 501, 512),
  "i64 rows that end within a quad": rowCopy("i64", 501, 512),
  "f16 rows that end within a word": rowCopy("fp16", 501, 512),
  "f16 rows that share words": rowCopy("fp16", 501, 501),
  "byte rows that end within a word": rowCopy("i8", 501, 512),
  "byte rows that share words": rowCopy("i8", 501, 501),
  "a window that slides over what was just stored": row(
    "at = tl.arange(0, 128)\nfor i in range(6):\n    tl.store(x + at + i * 33 + 1, tl.load(x + at + i * 33) + 1)",
    512,
  ),

  "f16 and i64 atomics from many programs": {
    body: "at = tl.arange(0, 64)\ntl.atomic_add(h + at % 7, 1.0)\ntl.atomic_add(w + at % 3, 0x7fffffff)",
    arrays: { h: ["fp16", 8], w: ["i64", 4] },
    grid: [9],
  },
  "a barrier in a loop whose bound was just stored": row(
    "tl.store(y, 3)\nfor i in range(tl.load(y)):\n    if tl.sum(tl.load(x + tl.arange(0, 256))) + i != 0:\n        tl.store(y + 1 + i, tl.max(tl.load(x + i + tl.arange(0, 128))))",
    256,
    "i32",
  ),
  "loops whose last step would pass the largest i32": {
    body: "for i in range(n - 7, n, 3):\n    tl.store(x + i - (n - 7), i)\nfor i in range(-n, n, n // 2):\n    tl.store(x + 8, tl.load(x + 8) + 1)",
    arrays: { x: ["i32", 9] },
    scalars: { n: 2 ** 31 - 1 },
  },
  "loops in i64, with steps that are short, and longer than i32": {
    body: `
      far = n.to(tl.int64) << 31
      for step in tl.static_range(26, 36, 3):
          total = far * 0
          for i in range(-far, far + 5, (n.to(tl.int64) << step) + 1):
              total = total * 3 + i
          tl.store(x + step - 26, total)
      for i in range(far, far):
          tl.store(x + 1, i)`,
    arrays: { x: ["i64", 10] },
    scalars: { n: 3 },
  },
  "a compare-exchange that is retried": {
    body: "seen = tl.load(x)\nfound = seen + 1\nwhile found != seen:\n    seen = found\n    found = tl.atomic_cas(x, seen, seen + 2)",
    arrays: { x: ["i32", 1] },
    grid: [4],
  },
  "a choice that must keep a NaN": row(
    "at = tl.arange(0, 64)\na = tl.load(x + at)\nb = tl.where(at % 3 == 0, float('nan'), at + 0.5)\ntl.store(y + at, tl.where(a < b, a, b))",
    64,
  ),
};
