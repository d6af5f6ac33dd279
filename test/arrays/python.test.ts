// The Python around the arrays, and the parts of NumPy that are written in terms of the rest.
import { testAgainstNumpy } from "./against-numpy.js";

const doubles = { doubles: true };

testAgainstNumpy([
  [
    "x=fp32[4,6]",
    "sum(x[i] * i for i in range(4)), max(x.shape), len(x) * x, x.nbytes, x.T[::2].strides[0], (lambda a, *b, k=2: a * k + b[0])(x, x)",
  ],
  [
    "x=fp32[4,6] flag=True n=2",
    "(x if flag is True else -x) + isinstance(n, int) + (n in (1, 2)), np.split(x, n)[1], isinstance(x, np.ndarray)",
  ],
  [
    "x=fp32[4,6] a=2.5 n=3",
    `
    if a > 0 and np.issubdtype(x.dtype, np.floating):
        x = x * a
    for _ in range(n):
        x = x + 1
    return x.sum(axis=n - 2), np.roll(x, n), x * math.sqrt(a)`,
  ],
  [
    "x=fp32[4,6]",
    `
    first, row = x[0, 0], x[1]
    x[0, 0] = 9
    x[1] = 0
    x[2], x[3] = x[3], x[2]
    return first + 1, row`,
  ],
  [
    "x=fp32[4,3] y=fp32[4,4]",
    "\n    np.matmul(x, x.T, out=y)\n    np.clip(x, 0, 1, out=x)\n    np.exp(y, out=y)\n    return x.reshape(3, 4, order='C')",
  ],
  [
    "x=fp32[4,6]",
    "np.dstack([x, x]), np.hsplit(x, 2)[1], np.vsplit(x, [1])[0], np.flipud(x), np.fliplr(x), np.rot90(x), x[np.ix_([0, 2], [1, 3])], np.indices((2, 3))",
  ],
  [
    "x=fp32[4,6]",
    "\n    y = np.where(x > 1, np.float32('nan'), x)\n    return np.nansum(y, 0), np.nanmean(y), np.nanmax(y, 1), np.nanmin(y), np.sum(x, where=x > 0), x.sum(initial=1), np.array_equal(x, y)",
  ],
  [
    "x=fp32[4,6]",
    "np.vecdot(x, x), np.vdot(x, x), np.matvec(x, x[0]), np.cross(x[:, :3], x[:, 3:]), np.average(x, 1, x[0] ** 2), np.sinc(x), np.signbit(x), np.polyval(x[0], x[1])",
  ],
  ["x=i32[9]<700", "np.array([k * k % 97 for k in range(700)])[x]", { launches: 4 }],
  ["x=fp32[9]", "np.convolve(x, x[:3]), np.convolve(x, x[:4], 'same'), np.convolve(x[:2], x, 'valid')"],
  [
    "x=i32[4,6]",
    "x + np.float32(1), x.astype(np.uint64) + x, x.astype(np.int8) / 2, x // 2.0, np.where(x > 0, x, 0.5), np.arange(1, 2, 0.25)",
    doubles,
  ],
  [
    "x=fp32[7,5] y=fp32[7]",
    `
    for i in tilec.forall(7):
        row, total = x[i], 0
        for k, value in enumerate(row[1:]):
            total += k * value
        y[i] = total + max(row) + round(row[0]) + math.floor(row[1]) + math.copysign(1, row[2]) + math.radians(row[3]) + np.clip(row[4], 0, 1)`,
  ],
  [
    "x=i32[20]<50 y=i32[20]",
    `
    for i in tilec.forall(20):
        y[i] = math.gcd(x[i], 12) + math.isqrt(x[i]) + (i in (1, 5)) + (i not in [2, 3]) + [4, 5, 6][i % 3] + (x[i] or 7)
        for j in reversed(range(1, i, 3)):
            y[i] = y[i] * 2 + j
        for j in range(0, 10, i + 1):
            y[i] += j`,
  ],
]);
