// Functions of arrays on the command line.
import { readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { enterFolder, npyOf, readNpy, tilec } from "../cli/support.js";
import { readProjectFile } from "../support/files.js";

const BLOCK = { "block.tk": readProjectFile("examples/block.tk") };
const SIGNATURE = "--signature x=fp32[20,48],w=fp32[48,100],b=fp32[100],r=fp32[20,100]";
const ARGS = "--arg x=randn:20x48 --arg w=randn:48x100 --arg b=randn:100 --arg r=randn:20x100";

const fileOf = (body: string) => ({ "f.tk": `import tilec\n@tilec.jit\ndef f(x, y):\n    ${body}\n` });
const kernelsIn = (text: string) => text.match(/tt\.func public/g).length;

test("run saves results and arguments by name", async () => {
  enterFolder({ ...fileOf("y += 1\n    return x.T, x.sum() > 0"), "x.npy": npyOf([1, 2, 3, 4, 5, 6], "i16", [2, 3]) });
  const line = "run f.tk --target wasm --arg x=x.npy --arg y=ones:2";
  expect((await tilec(`${line} --save result0=a.npy --save result1=b.npy --save y=y.npy`)).status).toBe(0);
  expect(["a.npy", "b.npy", "y.npy"].map(readNpy)).toEqual([
    { dtype: "i16", shape: [3, 2], values: [1, 4, 2, 5, 3, 6] },
    { dtype: "i1", shape: [], values: [1] },
    { dtype: "fp32", shape: [2], values: [2, 2] },
  ]);
  expect((await tilec(line)).stdout).toMatch(/^y fp32\[2\].*^result0 i16\[3x2\].*^result1/ms);
  expect(await tilec(`${line} --save result=c.npy`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cannot save 'result'"),
  });
});

test("ttir has a function for each launch, and --no-opt leaves fusion out", async () => {
  enterFolder(BLOCK);
  expect(kernelsIn((await tilec(`compile block.tk ${SIGNATURE}`)).stdout)).toBe(2);
  expect(kernelsIn((await tilec(`compile block.tk ${SIGNATURE} --no-opt`)).stdout)).toBeGreaterThan(10);
  expect(await tilec("compile block.tk")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--signature 'x=fp32["),
  });
});

test.each(["", "--no-opt"])("the array stage parses back, and runs as its source does %s", async (flag) => {
  enterFolder(BLOCK);
  const dump = (await tilec(`compile block.tk ${SIGNATURE} --emit array ${flag}`)).stdout;
  writeFileSync("block.array", dump);
  expect((await tilec("compile block.array --emit array")).stdout).toBe(dump);
  const run = (file) => tilec(`run ${file} ${ARGS} --target interp ${flag}`);
  expect(await run("block.array")).toMatchObject({ status: 0, stdout: (await run("block.tk")).stdout });
  expect((await tilec(`run block.array ${ARGS.replace("20x48", "2x48")}`)).stderr).toContain(
    "'x' is fp32[20,48] in this IR",
  );
});

test("a dump that was edited into what no function is gets a located error", async () => {
  enterFolder(BLOCK);
  const dump = (await tilec(`compile block.tk ${SIGNATURE} --emit array`)).stdout;
  for (const edited of [
    dump.replace("    tt.return", "    %id = tt.get_program_id x : i32\n    tt.return"),
    dump.replace("tensor<20x48xf32>", "tensor<21x48xf32>"),
    dump.replace("array<i32: 20, 48>", "array<i32: 2, 48>"),
    dump.replace("[20, 100]", "[1]"),
  ]) {
    writeFileSync("edited.array", edited);
    expect(await tilec("compile edited.array")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/edited.array:\d+:\d+: error/),
    });
  }
});

test("dumps hold every stage of every kernel, and diff names the array stage first", async () => {
  enterFolder({ ...BLOCK, "other.tk": BLOCK["block.tk"].replace("1e-5", "1e-6") });
  for (const name of ["block", "other"]) await tilec(`compile ${name}.tk ${SIGNATURE} --dump-dir ${name}`);
  expect(readdirSync("block")).toEqual(
    expect.arrayContaining(["block.array", "block.wasm.ttir", "block_0.wgsl", "block_1.wat"]),
  );
  expect(await tilec("diff block other")).toMatchObject({ status: 1, stdout: expect.stringContaining("block.array") });
});

test("dumps leave out a target that refuses the function, as they do for a kernel", async () => {
  enterFolder(fileOf("return x * y"));
  const report = await tilec("compile f.tk --signature x=fp64[8],y=fp64[8] --dump-dir dumps");
  expect(report).toMatchObject({ status: 0, stderr: expect.stringContaining("there is no code for webgpu") });
  expect(readdirSync("dumps").filter((name) => /\.(wat|wgsl)$/.test(name))).toEqual(["f.wat"]);
});

test("explain counts launches and bytes, fused and not", async () => {
  enterFolder(BLOCK);
  const { fused, unfused } = JSON.parse((await tilec(`explain block.tk ${ARGS} --json`)).stdout);
  const [rows, weights] = [4 * 20 * 100, 4 * (20 * 48 + 48 * 100)];
  expect(fused).toMatchObject({ bytesRead: weights + 400 + 2 * rows, bytesWritten: 2 * rows, temporaryBytes: rows });
  expect(fused.launches.map(({ operations }) => operations[0])).toEqual(["matmul", "addf"]);
  expect(unfused.bytesWritten).toBeGreaterThan(5 * fused.bytesWritten);
  expect((await tilec(`explain block.tk ${SIGNATURE}`)).stdout).toMatch(/fused +unfused\n +launches +2 +\d\d\n/);
});

test.each([
  ["y[i] = x[i + 1]", "f.tk:5:16: error: trip 9: index 10 is out of bounds for an axis of size 10"],
  ["y[i - 11] = 0", "f.tk:5:9: error: trip 0: index -11 is out of bounds"],
  [
    "y[i // 2] = x[i]",
    "f.tk:5:9: error: several trips write the same element: trip 1 writes offset 0 of y, and trip 0",
  ],
  ["y[i] = y[i - 1]", "error: a race between trips"],
  ["assert x[i] < 0, 'sign'", "f.tk:5:9: error: trip 0: an assertion fails: sign"],
])("check finds %s", async (statement, message) => {
  enterFolder(fileOf(`for i in tilec.forall(10):\n        ${statement}`));
  const report = await tilec("check f.tk --target wasm --arg x=ones:10 --arg y=zeros:10");
  expect(report).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test("check passes trips that only add to one cell, and compares the results", async () => {
  enterFolder(fileOf("for i in tilec.forall(10):\n        y[i % 2] += x[i]\n    return y * 2"));
  const report = await tilec("check f.tk --target wasm --arg x=ones:10 --arg y=zeros:3 --save result=r.npy");
  expect(report).toMatchObject({ status: 0, stderr: "", stdout: expect.stringMatching(/wasm +agrees/) });
  expect(readNpy("r.npy").values).toEqual([10, 10, 0]);
});

test.each([
  ["y[i, 0] += x[i]; y[i, 2] = y[i, 2] - x[i]", 0],
  ["y[i, 0] += x[i]; y[i, x[i]] += 1", 0],
  ["y[i, 0] += x[i]; y[1:][i, 0] += 1", 2],
  ["y[i, 0] += x[i]; y[0, 1] = y[0, 1] + 1", 2],
])("a forall of %s has %i atomics", async (statements, count) => {
  enterFolder(fileOf(`for i in tilec.forall(8):\n        ${statements}`));
  const { status, stdout } = await tilec("compile f.tk --signature x=i32[8],y=i32[9,3]");
  expect([status, stdout.split("tt.atomic_rmw").length - 1]).toEqual([0, count]);
});
