import { testAgainstNumpy } from "./against-numpy.js";

const one = { launches: 1 };
const doubles = { doubles: true };

testAgainstNumpy([
  ["x=fp32[1003] y=fp32[1003] a=2.5", "a * x + y", one],
  ["x=fp32[5,7] b=fp32[7] c=fp32[5,1]", "(x + b) * c", one],
  ["x=fp32[2,1,3,1,5] y=fp32[4,1,6,1]", "x - y", one],
  ["x=fp32[] y=fp32[]", "x * y + 1", one],
  ["x=fp32[0,4] b=fp32[4]", "x + b", { launches: 0 }],
  ["x=fp32[9000]", "gelu(x) + np.tanh(x) * np.exp(-abs(x))", one],
  ["x=fp32[37]", "np.sqrt(abs(x)), np.log1p(x * x), np.sin(x) ** 2, 2 ** x, x ** 3, 1 / x"],
  ["x=fp32[37] y=fp32[37]", "np.maximum(x, y), np.minimum(x, 0), np.arctan2(x, y), np.sign(x), np.hypot(x, y)"],
  ["x=fp32[37]", "np.floor(3 * x), np.ceil(x), np.round(x, 1), np.rint(x), np.trunc(x), np.square(x)"],
  ["x=i32[50] y=i32[50]", "x // y, x % y, x // 7, x % -7, -x // 3, np.fmod(x, 5)"],
  ["x=i64[50] y=i64[50]", "x * 10**12 // y, x % y, x ** 2, x << 40, x >> 2"],
  ["x=fp32[50] y=fp32[50]", "x // y, x % y, x % 0.5, x // -0.25"],
  ["x=i8[50] y=u8[50]", "x + y, x * x, y + 200, y - y[::-1], x // 3, ~y, y >> 1, abs(x)"],
  ["x=u32[20] y=i32[20]", "x + y, x - 300, x < y, x // 7, np.maximum(x, 9)"],
  [
    "x=u64[40]<3 y=i64[40] z=i8[40] n=-2",
    "x + 2**62 == y % 3 + 2**62, x + 2**62 > y % 3 + 2**62, y <= ~x, ~x != z, n < x, ~x < 2**64, y == 2**63, x >= -1",
  ],
  ["x=i16[20] y=fp16[20]", "x * y, y * 2.5, y + y, np.exp(y), y.astype(np.float32)"],
  ["x=i32[20]", "x / 2, x * 0.5, np.sqrt(x * x)", doubles],
  ["x=fp64[20] a=0.1", "x * a + np.exp(x)", doubles],
  ["x=fp32[20]", "x / np.sqrt(2)", doubles],
  ["x=fp32[20]", "(x / np.sqrt(4.0)).astype(np.float32), (np.zeros(20) + x).astype(np.float32)"],
  [
    "x=fp32[20] k=u8[4,9]",
    "(np.arange(20) / 7).astype(np.float32), (np.arange(20) * x).astype(np.float32), (x > 0).mean().astype(np.float32), k.mean(1).astype(np.float32)",
  ],
  ["x=i32[20]<100", "(x / 7).astype(np.float32), (np.arange(20) / 8).astype(np.float32)", doubles],
  ["x=i1[33] y=i1[33]", "x & y, x | ~y, x ^ y, x + y, x * 3, np.logical_not(x), x == y"],
  [
    "x=fp32[6,5] y=fp32[5]",
    "np.where(x > y, x, 0), np.where(y < 0, -np.inf, x), np.clip(x, -1, y * y), x.clip(0, None)",
  ],
  [
    "x=fp32[40]",
    "(x * 9).astype(np.int32), (x * 9).astype(np.int8), x.astype(bool), x.astype(np.float16), (x * 1e9).astype(np.int64)",
  ],
  ["x=i32[40] n=3 flag=True", "x * n + flag, x > n, np.where(flag, x, n)"],
  ["x=fp16[40] a=1.5 n=2", "x * a + n"],
  ["a=1.5 n=2", "np.float32(a) * n, n + 1"],
  [
    "x=fp32[8]",
    "np.arange(8) + 1, np.arange(2, 20, 3, dtype=np.int32), np.ones((2, 8), np.float32) + x, np.full(3, 7), np.zeros_like(x), np.eye(3, dtype=bool)",
  ],
  ["x=fp32[4] n=5", "np.zeros(n, np.int32), np.linspace(0, 1, n, dtype=np.float32)[:4] * x", doubles],
  ["x=fp32[6,6]", "np.tril(x), np.triu(x, 1), np.isfinite(x), x.copy(), x"],
  ["x=fp32[7] mode='relu' b=None", "(np.maximum(x, 0) if mode == 'relu' else x) + (0 if b is None else b)", one],
  [
    "x=fp32[100]",
    `
    for k in range(1, 6):
        x = x * 0.5 + np.sin(x * k)
    return x`,
    one,
  ],
]);
