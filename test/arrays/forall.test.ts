import { testAgainstNumpy } from "./against-numpy.js";

const one = { launches: 1 };

const SAXPY = `
    for i in tilec.forall(len(x)):
        y[i] = a * x[i] + y[i]`;

testAgainstNumpy([
  [
    "x=fp32[1003] k=i32[1003]<7 high=fp32[3,7] low=fp32[3,7] first=i32[7] top=u8[2] seen=i1[7]",
    `
    high[1], low[2], first[:] = -9, 9, 5000
    for i in tilec.forall(len(x)):
        high[0, k[i]] = max(high[0, k[i]], x[i])
        high[1, k[i]] = max(-abs(x[i]) - 1, high[1, k[i]])
        low[0, k[i]] = min(low[0, k[i]], x[i])
        low[2, k[i]] = min(low[2, k[i]], np.sqrt(x[i]) + 1)
        if x[i] > 0.5:
            first[k[i]] = min(first[k[i]], i)
            low[1, 0] = min(low[1, 0], x[i] - 7)
            high[2, 0] = max(high[2, 0], x[i] + 7)
        top[0] = max(top[0], np.uint8(i % 251))
        seen[k[i]] = max(seen[k[i]], i == 500)
        x[i] = max(x[i], 0)`,
  ],
  [
    "x=i32[1003]<7 counts=i32[7] y=fp32[1003]",
    `
    total = 0
    for i in tilec.forall(len(x)):
        counts[x[i]] = counts[x[i]] + 1
        total = total - x[i]
        y[i] = y[i] * 2
    return total`,
  ],
  [
    "x=fp32[50] small=i32[50] large=i64[50]",
    `
    for i in tilec.forall(50):
        value, steps, wide = abs(x[i]), 0, 1
        for _ in range(30):
            if value > 100:
                break
            value = value * 1.5 + 0.01
            steps += i
            wide = wide * 3 + steps
        small[i], large[i] = steps, wide`,
  ],
  ["x=fp32[1000] y=fp32[1000] a=2.5", SAXPY, one],
  ["x=fp32[5003] y=fp32[5003] a=2", SAXPY, one],
  ["x=fp32[0] y=fp32[0] a=2", SAXPY],
  ["x=fp32[1] y=fp32[1] a=2", SAXPY],
  [
    "x=fp32[37,70] y=fp32[70,37]",
    `
    for i, j in tilec.forall(37, 70):
        y[j, i] = x[i, j] if i < j else -x[-1 - i, 0]`,
  ],
  [
    "y=i32[3,5,7] n=4",
    `
    for i, j, k in tilec.forall(3, n, 7):
        y[i, j, k] = i * 100 + j * 10 + k - (k - 3) // 2 + (j - 2) % 3`,
  ],
  [
    "x=fp32[100] y=fp32[100]",
    `
    for i in tilec.forall(100):
        if i == 0 or i == 99:
            continue
        if x[i] > 0 and x[i + 1] > 0:
            y[i] = math.sqrt(x[i]) + max(x[i - 1], 0.0)
        elif x[i] < -1:
            y[i] = math.exp(x[i])
        else:
            y[i] += 1`,
  ],
  [
    "x=i32[70]<200 steps=i32[70]",
    `
    for i in tilec.forall(len(x)):
        n, count = x[i] + 1, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            count += 1
        steps[i] = count`,
  ],
  [
    "out=i32[20,35] limit=30",
    `
    for i, j in tilec.forall(*out.shape):
        cr, ci = np.float32(j) / 16 - 1.5, np.float32(i) / 8 - 1.25
        zr = zi = np.float32(0)
        for n in range(limit):
            if zr * zr + zi * zi > 4:
                break
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        out[i, j] = n`,
  ],
  [
    "a=fp32[9,20] b=fp32[20,11]",
    `
    c = np.zeros((9, 11), np.float32)
    for i, j in tilec.forall(9, 11):
        total = 0.0
        for k in range(20):
            total += a[i, k] * b[k, j]
        c[i, j] = total
    return c`,
  ],
  [
    "lengths=i32[50]<12 x=fp32[50,12]",
    `
    out = np.empty(50, np.float32)
    for i in tilec.forall(50):
        best = -1.0
        for k in range(lengths[i] - 1, -1, -1):
            if x[i, k] < 0:
                continue
            for m in range(k, lengths[i]):
                best = max(best, x[i, m] + k)
        out[i] = best
    return out * 2`,
  ],
  [
    "x=fp32[5000] total=fp32[2] count=i64[1]",
    `
    for i in tilec.forall(len(x)):
        total[0] += x[i] * x[i]
        if x[i] > 1:
            count[0] += 1
            total[1] -= 1`,
  ],
  [
    "x=i32[3000]<10",
    `
    bins = np.zeros(10, np.int32)
    for i in tilec.forall(len(x)):
        bins[x[i]] += 1
    return bins.cumsum()`,
  ],
  [
    "x=fp32[33,70]",
    `
    rows, columns, total = np.zeros(33, np.float32), np.zeros(70, np.float32), 0.0
    for i, j in tilec.forall(33, 70):
        rows[i] += x[i, j]
        if j % 3:
            columns[j] += x[i, j]
        total += abs(x[i, j])
    return rows, columns, total`,
  ],
  [
    "table=i32[64]<9 keys=i32[45]<300",
    `
    def search(edges, key):
        low, high = 0, len(edges)
        while low < high:
            middle = (low + high) // 2
            if edges[middle] == key:
                return -1
            if edges[middle] < key:
                low = middle + 1
            else:
                high = middle
        return low
    edges = table.cumsum()
    out = np.empty_like(keys)
    for i in tilec.forall(len(keys)):
        out[i] = search(edges, keys[i])
    return out`,
  ],
  [
    "x=fp32[12,9] y=fp32[12,9]",
    `
    peak, z = x.max(), np.exp(x).T
    for i, j in tilec.forall(12, 9):
        total, count = 0.0, 0
        for di in range(-1, 2):
            for dj in (-1, 0, 1):
                if 0 <= i + di < 12 and 0 <= j + dj < 9:
                    total += z[j + dj, i + di]
                    count += 1
        y[i, j] = total / count - peak
    return y.sum(1)`,
  ],
  [
    "x=i32[40] flags=i1[40] small=u8[40] half=fp16[40] n=0",
    `
    for i in tilec.forall(40):
        flags[i] = not flags[i] and x[i] > 0
        small[i] = small[i] // 2 + 1
        half[i] = half[i] * 2
        if x[i] > 1000:
            k = n
            while k != 1:
                k = k * 2
            x[i] = k + x[n + 1000]`,
  ],
  [
    "x=fp32[6,40] n=i32[1]<30",
    `
    for i in tilec.forall(6):
        for j in range(1, n[0] + 10):
            x[i, j] += x[i, j - 1]
        if i == 3:
            x[3, 0] = 7`,
  ],
  [
    "x=i32[30]<50",
    `
    primes = np.zeros(30, bool)
    for i in tilec.forall(30):
        for d in range(2, x[i]):
            if x[i] % d == 0:
                break
        else:
            primes[i] = x[i] > 1
    return primes`,
  ],
]);
