import { testAgainstNumpy } from "./against-numpy.js";

const one = { launches: 1 };

testAgainstNumpy([
  ["x=fp32[70,45]", "x.T + 1", one],
  ["x=fp32[33,33]", "x + x.T", one],
  ["x=i32[3,4,5,6]", "x.transpose(2, 0, 3, 1).reshape(15, -1)[::2, 3:].T", one],
  ["x=i32[6,35]", "(x.T * 2).reshape(10, 21).T.reshape(-1)[::-3]", one],
  ["x=fp32[10,12]", "x[::-1, ::-1], x[1:9:3, -2::-4], x[None, ..., None, 2], x[3], x[-1, -1], x[5:2], x[:, 20:]"],
  ["x=fp32[2,3,4,5,2]", "np.swapaxes(x, 0, 3)[::2] + np.moveaxis(x, 3, 0).sum(), np.flip(x, (1, 4))"],
  ["x=fp32[9,9]", "x.diagonal(), np.diag(x[0]), np.trace(x), x.ravel()[7:50].reshape(1, -1)"],
  ["x=fp32[50,12] i=i32[7]<50", "x[i] * 2", one],
  ["x=fp32[100,12] i=i64[3,5]", "x[i], x[i, 2], x.T[1:3, i]"],
  [
    "x=fp32[6,7,8] i=i32[4]<6 j=i32[4]<8",
    "x[i, :, j], x[:, i, j], x[i[:, None], i], x[np.arange(4), 2, j], x[[0, -1, 2]]",
  ],
  ["x=fp32[6,9] k=4 m=-2", "x[k], x[:, m], x[k, k + 1], x[k - 6] * x[m]"],
  ["x=fp32[5,9] i=u8[5,2]<9", "np.take_along_axis(x, i, 1), np.take(x, i), x[np.arange(5), x.argmax(1)]"],
  ["x=fp32[20] i=i32[20]<20", "np.exp(x)[i[i]]"],
  ["x=fp32[6,9] k=4", "x[:k] + 1, x[:, k:k + 2]"],
  ["x=fp32[3,5] y=fp32[4,5]", "np.concatenate([x, y * 2]) + 1", one],
  ["x=fp32[3,5] y=i8[3,2] z=fp32[3,0]", "np.concatenate((np.exp(x), z, y, x[:, :1]), -1)[:, 1:]", one],
  [
    "x=fp32[4,6] y=fp32[4,6]",
    "np.stack([x, y, x * y]), np.stack((x, y), -1).reshape(4, 12), np.hstack([x, y]), np.vstack([x, y[0]])",
  ],
  ["x=fp32[4,6]", "np.stack([x.sum(0), x.max(0)], 1), np.stack([x[k % 4] * k for k in range(20)])"],
  [
    "x=fp32[4,6] y=fp32[3,6]",
    "np.concatenate([x, y])[1], np.concatenate([x, y]).T.reshape(-1)[::5], np.concatenate([x, y]).sum(0)",
  ],
  ["x=fp32[6,12]", "tuple(np.split(x, 3, 1)) + tuple(np.split(x * 2, [1, 4]))"],
  ["x=fp32[5,7]", "np.pad(x, 2)", one],
  [
    "x=i32[5,7]",
    "np.pad(x, ((0, 1), (3, 2)), constant_values=9), np.pad(x, 3, 'reflect'), np.pad(x, (1, 2), mode='edge'), np.pad(x[:0], 1)",
  ],
  [
    "x=fp32[20,30]",
    `
    p = np.pad(x, 1)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * x`,
    one,
  ],
  [
    "x=i16[4,5]",
    "np.roll(x, 2, 1), np.roll(x, -3), np.tile(x, (2, 3)), np.repeat(x, 3, 0), np.diff(x), np.broadcast_to(x[0], (3, 5))",
  ],
  [
    "x=fp32[4,8,6]",
    `
    a, b = x[..., ::2], x[..., 1::2]
    return np.stack([a * 2 - b, a + b * 3], -1).reshape(x.shape)`,
    one,
  ],
  [
    "cache=fp32[3,10,20] row=fp32[20] pos=7",
    "\n    cache[1, pos] = row * 2\n    cache[2, 3:5] = 1\n    return cache[1].sum(0)",
  ],
  ["x=fp32[5000] y=fp32[5000]", "\n    y += 2 * x", one],
  ["x=fp32[9000]", "\n    x[1:] = x[:-1]"],
  ["x=fp32[100,100]", "\n    x[...] = x.T * 2"],
  ["x=fp32[9000]", "\n    x[:] = x[::-1]\n    x[:4500] += x[4500:]\n    x -= x[0]\n    x /= x.max()"],
  ["x=fp32[30,40]", "\n    x[:] = softmax(x)", one],
  ["x=fp32[40,40] w=fp32[40,40]", "\n    x[:] = x @ w"],
  [
    "x=fp32[6,5] y=fp32[6,5]",
    "\n    old = np.exp(x) + 1\n    x[:] = 0\n    y[::2] = old[1::2]\n    return old * 2 + x",
  ],
  ["x=i32[9] y=i32[9]", "\n    x[:], y[:] = y.copy(), x.copy()\n    v = x[2:]\n    v *= 3\n    return x"],
  ["x=fp32[12,3] v=fp32[4,3]", "\n    x[np.array([7, 1, -1, 4])] = v\n    x[x < 0] = 0"],
  ["x=i32[5] i=i32[9000]<5", "\n    x[i] += 1"],
  [
    "sums=fp32[5,3] counts=i32[5] i=i32[70]<5 x=fp32[70,3]",
    "\n    np.add.at(sums, i, x)\n    np.add.at(counts, i, 1)\n    np.add.at(sums.T, (i % 3, i), 0.5)",
  ],
  ["x=fp32[6,5] i=i32[6,1]<5", "\n    np.put_along_axis(x, i, 9, 1)\n    np.fill_diagonal(x, -np.inf)"],
  [
    "x=fp32[6,5] w=fp32[5,5] y=fp32[6,5]",
    "\n    np.clip(x, 0, 1, out=x)\n    np.matmul(x, w, out=y)\n    return np.dot(y, w, out=x)",
  ],
  [
    "steps=i32[37]<3 v=i32[4,9]<45",
    "\n    a = steps.cumsum()\n    return np.searchsorted(a, v), np.searchsorted(a, v, 'right'), np.searchsorted(a[:0], 3)",
  ],
  ["v=fp32[9]", "np.searchsorted(np.float32([0, 0.5, np.nan]), np.sqrt(v))"],
  ["v=fp32[50]", "np.interp(v, [-1, 0, 0.25], [3, -2, 7]), np.interp(v, [0], [1], left=2)", { doubles: true }],
  ["x=fp32[5,6]", "sum(x[i : i + 4, j : j + 4] * i for i, j in np.ndindex(2, 3))"],
  ["x=i32[5] y=i32[2,3]", "np.subtract.outer(x, y), np.fromfunction(lambda i, j: i * j, (2, 3), dtype=int)"],
  [
    "x=fp32[4,5]",
    "\n    out = np.zeros((6, 7), np.float32)\n    out[1:5, 1:6] = x\n    out[0] = out[2]\n    out[:, -1] += 1\n    return out, out.T",
  ],
  ["x=u8[33] m=i1[33]", "\n    m[1::3] = x[:11] > 99\n    x[5:18] = 7"],
  [
    "u=fp32[20,24]",
    `
    for _ in range(5):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])`,
  ],
]);
