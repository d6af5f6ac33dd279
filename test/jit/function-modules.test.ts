// Functions of arrays, compiled ahead of time.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { load } from "../../src/driver/index.js";
import { enterFolder, importFile, readNpy, tilec } from "../cli/support.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { typeErrorsIn } from "../support/programs.js";
import { add, numbersOf, range, testDevice } from "./support.js";

const SOURCE = `import numpy as np
import tilec

@tilec.jit
def centre(x, scale, shift=1.0):
    centred = x - x.mean(axis=0)
    return centred * scale + shift, centred.argmax(axis=1).astype(np.int32)

@tilec.jit
def saxpy(x, y, a):
    for i in tilec.forall(len(x)):
        y[i] = a * x[i] + y[i]

@tilec.jit
def head(x, n):
    return x[:n] * 2

@tilec.jit
def chain(x, layers):
    for w, b in layers:
        x = x @ w + b
    return x

@tilec.jit
def shift(x, y):
    y[1:] = x[:-1]
`;

async function emitted(kernel, signature, target = "wasm") {
  enterFolder({ "f.py": SOURCE });
  const flags = ["--kernel", kernel, "--signature", signature, "--emit", "js", "-o", "f.mjs", "--target", target];
  expect(await tilec(["compile", "f.py", ...flags])).toMatchObject({ status: 0 });
  return importFile("f.mjs");
}

const matrix = (device, values, shape) => device.tensor(values, "fp32", shape);

async function chained(device, { chain }) {
  const layer = (w, b) => [matrix(device, w, [2, 2]), device.tensor(b)];
  const layers = [layer([0, 1, 1, 0], [10, 20]), layer([2, 0, 0, 3], [1, 1])];
  return numbersOf(await device.call(chain, { x: matrix(device, [1, 2], [1, 2]), layers }));
}

async function everyKind(device, functions) {
  const [x, y, both] = [device.tensor(range(4)), device.tensor([1, 1, 1, 1]), device.tensor(range(4))];
  await device.call(functions.saxpy, { x, y, a: 0.5 });
  await device.call(functions.saxpy, { x: x.subarray(1, 3), y: y.subarray(2), a: 10 });
  await device.call(functions.shift, { x: both, y: both });
  const heads = [await device.call(functions.head, { x, n: 2 }), await device.call(functions.head, { x, n: 3 })];
  return [...(await Promise.all([y, both, ...heads].map(numbersOf))), await chained(device, functions)];
}

const RESULTS = [
  [1, 1.5, 12, 22.5],
  [0, 0, 1, 2],
  [0, 2],
  [0, 2, 4],
  [25, 64],
];

async function record(target) {
  enterFolder({ "f.py": SOURCE });
  const { kernels } = load(SOURCE, { fileName: "f.py" });
  const device = await testDevice(target);
  expect(await everyKind(device, Object.fromEntries(kernels.map((each) => [each.name, each])))).toEqual(RESULTS);
  writeFileSync("used.json", device.saveRecording());
}

describe.each(NATIVE_TARGETS)("on %s", (target) => {
  test("an emitted function has its results, its defaults and its graph", async () => {
    const [{ centre }, device] = [await emitted("centre", "x=fp32[2,2],scale=fp32", target), await testDevice(target)];
    const x = matrix(device, [1, 8, 3, 2], [2, 2]);
    let results = [];
    const graph = await device.capture(async () => {
      results = await device.call(centre, { x, scale: 2 });
    });
    expect(results.map(({ shape }) => shape)).toEqual([[2, 2], [2]]);
    expect(await Promise.all(results.map(numbersOf))).toEqual([
      [-1, 7, 3, -5],
      [1, 0],
    ]);
    await x.write([3, 2, 1, 8]);
    await graph.run();
    expect(await numbersOf(results[1])).toEqual([0, 1]);
  });

  test("a signature gives the shapes within tuples", async () => {
    const module = await emitted("chain", "x=fp32[1,2],layers=((fp32[2,2],fp32[2]),(fp32[2,2],fp32[2]))", target);
    expect(await chained(await testDevice(target), module)).toEqual([25, 64]);
  });

  test("a recording of calls, from either target, builds into a module", async () => {
    await record(NATIVE_TARGETS.find((other) => other !== target) ?? target);
    expect(await tilec(`build used.json --emit js -o f.mjs --target ${target}`)).toMatchObject({ status: 0 });
    expect(await everyKind(await testDevice(target), await importFile("f.mjs"))).toEqual(RESULTS);
  });
});

test("a function in a module says what it assumes, and refuses anything else", async () => {
  const { centre, openDevice } = await emitted("centre", "x=fp32[2,2],scale=fp32");
  expect(readFileSync("f.mjs", "utf8").split("\n")[1]).toContain("x is fp32[2,2], scale is fp32, shift is 1");
  const device = await openDevice("auto", { threads: 1 });
  const call = (change) => device.call(centre, { x: device.zeros([2, 2]), scale: 2, ...change });
  expect(await call({ shift: 1 })).toHaveLength(2);
  await expect(call({ shift: 2 })).rejects.toThrow("it was compiled with shift = 1, not 2");
  await expect(call({ x: device.zeros(4) })).rejects.toThrow("'x' of fp32[2,2], not fp32[4]");
  await expect(call({ scale: undefined })).rejects.toThrow("argument 'scale' is missing");
  await expect(device.launch(centre, [1], {})).rejects.toThrow("which device.call runs");
  await expect(device.call(add, {})).rejects.toThrow("give a function that is under @tilec.jit");
});

test("arrays that it writes may overlap only as its signature says", async () => {
  const device = await testDevice("wasm");
  const x = device.tensor(range(4));
  const apart = await emitted("shift", "x=fp32[4],y=fp32[4]");
  await expect(device.call(apart.shift, { x, y: x })).rejects.toThrow("add y=@x to the signature");
  await device.call((await emitted("shift", "x=fp32[4],y=@x")).shift, { x, y: x });
  expect(await numbersOf(x)).toEqual([0, 0, 1, 2]);
});

test("its types are those of its arguments and results", async () => {
  await emitted("centre", "x=fp32[2,2],scale=fp32");
  const use = `import { centre, openDevice } from "./f.mjs";
    const device = await openDevice();
    const [values, places] = await device.call(centre, { x: device.zeros([2, 2]), scale: 2 });
    const read: [Float32Array, Int32Array] = [await values.read(), await places.read()];`;
  expect(typeErrorsIn({ "right.mts": use, "wrong.mts": use.replace(", scale: 2", "") })).toEqual(["wrong.mts"]);
});

test("each recorded call has a folder of dumps, from the array stage on", async () => {
  await record("wasm");
  expect((await tilec("build used.json --dump-dir dumps --target wasm")).stderr).toContain("6 variants of 4 kernels");
  const folder = `dumps/${readdirSync("dumps").find((name) => name.startsWith("shift"))}`;
  expect(readdirSync(folder)).toContain("shift.array");
  expect(readFileSync(`${folder}/variant.txt`, "utf8")).toBe("shift of f.py\nx=fp32[4], y=fp32[4] beside x\n");
  const { stdout } = await tilec("diff dumps dumps --summary");
  expect(stdout.match(/\w+(?= +\d variant)/g)).toEqual(["chain", "head", "saxpy", "shift"]);
});

test("the ttir of a function reads back as a file of kernels", async () => {
  enterFolder({ "f.py": SOURCE });
  await tilec("compile f.py --kernel centre --signature x=fp32[64,8],scale=fp32 --no-opt -o f.ttir");
  expect((await tilec("compile f.ttir --no-opt")).stdout).toBe(readFileSync("f.ttir", "utf8"));
  expect((await tilec("compile f.ttir --emit wat")).stderr).toContain(
    "the file has several kernels: centre_0, centre_1",
  );
  const { stdout } = await tilec("compile f.ttir --kernel centre_1");
  expect(stdout.match(/tt\.func public @\w+/g)).toEqual(["tt.func public @centre_1"]);
});

test("bench times a call, counts its work and saves the result of one", async () => {
  enterFolder({ "f.py": SOURCE });
  const flags = "--kernel saxpy --target wasm --threads 1 --arg x=arange:100 --arg y=ones:100 --arg a=2.0";
  const report = JSON.parse((await tilec(`bench f.py ${flags} --save y=y.npy --json`)).stdout);
  expect(report).toMatchObject({ launchesPerCall: 1, work: { flops: 200, bytesRead: 800, bytesWritten: 400 } });
  expect(readNpy("y.npy").values).toEqual(range(100).map((i) => 2 * i + 1));
  expect((await tilec(`bench f.py ${flags}`)).stdout).toMatch(/^saxpy 1 launch\n.*median of [\d,]+ calls/s);
});
