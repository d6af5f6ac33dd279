import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const matmul = loadExample("matmul.tk").kernel("matmul");
const device = await openChosenDevice();

const [M, N, K] = [200, 180, 150];
const [a, b] = [random(M * K), random(K * N)];
const c = device.zeros(M * N, "fp32");

// The tile shape is left out: the first launch with this M, N and K tunes it, so the grid is a function.
const grid = ({ BM, BN }) => [cdiv(M, BM), cdiv(N, BN)];
await device.launch(matmul, grid, { a_ptr: device.tensor(a), b_ptr: device.tensor(b), c_ptr: c, M, N, K });

await check("matmul", c, (i) => sum(K, (k) => a[Math.floor(i / N) * K + k] * b[k * N + (i % N)]), 1e-4);
await device.close();
