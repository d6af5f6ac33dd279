import { testAgainstNumpy } from "./against-numpy.js";

const [one, two] = [{ launches: 1 }, { launches: 2 }];
const large = { large: true };

testAgainstNumpy([
  ["x=fp32[7,100]", "softmax(x)", one],
  ["x=fp32[100,7]", "softmax(x, 0)", one],
  ["x=fp32[3,20000]", "softmax(x)", one],
  ["x=fp32[2,5,96] g=fp32[96] b=fp32[96]", "layer_norm(x) * g + b", one],
  [
    "x=fp32[2,4,3,5,6] g=fp32[4,3,1,1]",
    "(x - x.mean((2, 3, 4), keepdims=True)) / x.std((2, 3, 4), keepdims=True) * g",
    one,
  ],
  ["x=fp32[6,5,4,3]", "(x - x.mean((0, 2, 3), keepdims=True)) / x.var((0, 2, 3), keepdims=True)", one],
  ["x=fp32[9,70] r=fp32[9,70]", "\n    y = np.tanh(x + r)\n    return y, layer_norm(y)", one],
  ["x=fp32[9,70]", "\n    peak = x.max(1)\n    return peak, x - peak[:, None]", one],
  ["x=fp32[300]", "(x * x).sum()", one],
  ["x=fp32[4,5,6]", "x.sum(), x.sum(0), x.sum(1), x.sum(-1), x.sum((0, 2)), x.sum((), keepdims=True), x.sum(1).sum(0)"],
  [
    "x=fp32[4,5,6]",
    "x.max(), x.min(1), np.max(x, (0, 1), keepdims=True), x.mean(2), np.var(x, 0, ddof=1), x.std(), x.prod(0)",
  ],
  ["x=i32[7,33]<5", "x.argmax(), x.argmax(0), x.argmin(1), np.argmax(x, -1, keepdims=True), x.T.argmin()"],
  ["x=fp32[3,5000]", "x.argmax(1)", one],
  ["x=i8[5,40]", "x.sum(1), x.max(0), x.min(), (x > 0).sum(), x.any(0), (x > -99).all(1), np.count_nonzero(x)"],
  ["x=u32[5,40] y=u8[9]", "(x - 100).max(1), (x - 100).min(), x.sum(), y.sum(), y.max()"],
  ["x=i64[5,40]", "(x << 40).sum(0), (x << 35).max(), x.cumsum(1)"],
  ["x=fp16[5,300]", "x.sum(1), x.mean(), x.max(0), softmax(x)"],
  ["x=i32[5,6]", "x.mean(), x.var(0)", { doubles: true }],
  ["x=fp32[0,5]", "x.sum(), x.sum(0), x.max(1), x.any(), x.all(0), x.cumsum(0), x.argmax(1), x.T @ x, x @ x.T"],
  ["x=fp32[1,1]", "x.sum(), x.argmax(), x.var(0), x.cumsum(), x @ x, softmax(x)"],
  ["x=fp32[6,9]", "\n    x = np.where(x > 1.5, np.nan, x)\n    return x.max(1), x.min(0), x.argmax(1), x.argmin()"],
  ["x=fp32[5,37]", "np.cumsum(x * 2, 1) + 1", one],
  [
    "x=i32[5,6,7]",
    "x.cumsum(), x.cumsum(0), x.cumsum(1).cumsum(2), x.cumsum(2)[..., ::-1], x.cumsum(2).sum(2), x.cumsum(1).max(0), np.maximum.accumulate(x, 1)",
  ],
  ["x=i32[10000] y=i32[4100,3]", "x.cumsum(), y.cumsum(0), y.T.cumsum(1)"],
  ["x=fp32[16,11] t=i32[16]<11", "-np.log(softmax(x)[np.arange(16), t]).mean()"],
  ["x=fp32[2,3,8,8]", "x.reshape(2, 3, 4, 2, 4, 2).max((3, 5))", one],
  ["x=fp32[30,4] y=fp32[20,4]", "((x[:, None] - y) ** 2).sum(-1).argmin(1)", two],
  ["x=fp32[40,50]", "x - x.mean(0) - x.mean(1, keepdims=True) + x.mean()"],
  ["x=fp32[300007]", "x.sum(), x.max(), x.argmin(), softmax(x), x @ x", large],
  ["x=fp32[70001,3]", "x.sum(0), x.min(0), x.T @ x", large],
  ["x=fp32[700,1100]", "x.sum(0), x.mean(1), x.argmax(0), softmax(x, 0)", large],
  ["x=i8[9000000]", "x.cumsum(dtype=np.int32)[::100001]", large],

  ["x=fp32[37,50] w=fp32[50,21]", "x @ w", one],
  ["x=fp32[20,48] w=fp32[48,40] b=fp32[40] r=fp32[20,40]", "layer_norm(gelu(x @ w + b) + r)", two],
  ["x=fp32[2,9,24] w=fp32[24,40] b=fp32[40]", "np.maximum((x * 2 + 1) @ w + b, 0)", one],
  ["x=fp32[9,24] u=fp32[24,40] v=fp32[24,40]", "gelu(x @ u) * (x @ v)", one],
  ["x=fp32[20,24] w=fp32[24,40]", "\n    h = x @ w\n    return h, gelu(h)", one],
  ["x=fp32[1,70] w=fp32[70,33] b=fp32[33]", "gelu(x @ w + b)", one],
  ["x=fp32[70] w=fp32[33,70]", "w @ x, x @ w.T, x @ x, w @ x[:, None], np.dot(w, x), np.outer(x, x)"],
  ["a=fp32[3,1,5,7] b=fp32[4,7,2]", "a @ b, b[0].T @ b, (a @ b).transpose(0, 3, 2, 1), a[0, 0, 0] @ b"],
  [
    "a=fp32[20,30] b=fp32[18,20]",
    "a.T @ b.T, (b @ a).T, (b @ a)[::2, 5:], (b @ a).reshape(-1)[7:100], (b @ a).sum(1), np.exp(b) @ np.tanh(a)",
  ],
  ["a=fp32[5,1] b=fp32[1,6]", "a @ b, b @ b.T"],
  [
    "a=i32[9,20] b=i32[20,7]",
    "a @ b, a.astype(np.int8) @ b.astype(np.int8), a.astype(np.int64) @ b[:, 0], (a > 80) @ (b > 50)",
  ],
  ["a=fp16[20,33] b=fp16[33,17]", "a @ b, a[0] @ b, a @ b.astype(np.float32)"],
  ["a=fp64[20,33] b=fp64[33,17]", "a @ b", { doubles: true }],
  [
    "q=fp32[2,3,10,8] k=fp32[2,3,10,8] v=fp32[2,3,10,8]",
    "softmax(np.where(np.tri(10, dtype=bool), q @ k.swapaxes(-1, -2) / math.sqrt(8), -np.inf)) @ v",
    { launches: 3 },
  ],
  [
    "x=fp32[12,32] w=fp32[32,96] o=fp32[32,32]",
    `
    q, k, v = (part.reshape(12, 2, 16).transpose(1, 0, 2) for part in np.split(x @ w / 8, 3, -1))
    return x + (softmax(q @ k.transpose(0, 2, 1)) @ v).transpose(1, 0, 2).reshape(12, 32) @ o`,
    { launches: 7 },
  ],
  [
    "a=fp32[3,4,5] b=fp32[3,5,6]",
    "np.einsum('bij,bjk->bki', a, b), np.tensordot(a, b, ([0, 2], [0, 1])), np.linalg.norm(a, axis=1)",
  ],
  [
    "x=fp32[24,36] w=fp32[36,48]",
    "(x @ w).reshape(4, 6, 8, 6).transpose(2, 1, 0, 3), (x @ (w + 1))[[1, 5, 2]], np.pad(x @ (2 * w), 1), (x.T @ x).cumsum(1)",
  ],
  ["x=fp32[64,600]", "x[0, :64] @ x[:, :384], x[:63].sum(0), x[:61].var(0), (x - x.max(0))[::9]", large],
  ["x=fp32[150,300] w=fp32[300,260]", "x @ w, x[0] @ w, w @ w[0]", large],
]);
