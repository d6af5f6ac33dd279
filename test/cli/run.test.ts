import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseArgument } from "../../src/tools/argument.js";
import { IMPORTS } from "../jit/support.js";
import { safetensorsOf } from "../support/arrays.js";
import { projectPath, readProjectFile } from "../support/files.js";
import { addFlags, enterFolder, npyOf, readNpy, tilec } from "./support.js";

const RUN = "run add.tk --target wasm --threads 1 --grid cdiv(n,BLOCK) -D BLOCK=4";
const STORE = `${IMPORTS}@triton.jit\ndef put(out, value):\n    tl.store(out, value + value // 2)\n`;

describe("run", () => {
  test("shows the arrays that the kernel wrote, and only those", async () => {
    enterFolder();
    const show = async (n) => (await tilec(`run add.tk --target interp --grid cdiv(n,BLOCK) ${addFlags(n, 4)}`)).stdout;
    expect(await show(5)).toBe("out_ptr fp32[5]\n  [1, 2, 3, 4, 5]\n");
    expect(await show(99)).toBe("out_ptr fp32[99]\n  [1, 2, 3, 4, ..., 96, 97, 98, 99]\n");
  });

  test("saves an array with the type and shape that it came with", async () => {
    enterFolder({ "x.npy": npyOf([1, 2, 3, 4], "u8", [2, 2]) });
    await tilec(
      `${RUN} --signature x_ptr=*i8 --arg n=4 --arg x_ptr=x.npy --arg y_ptr=@x_ptr --arg out_ptr=@y_ptr --save out_ptr=x.npy`,
    );
    expect(readNpy("x.npy")).toEqual({ dtype: "u8", shape: [2, 2], values: [2, 4, 6, 8] });
  });

  test("takes arrays out of archives, by their name or by the parameter's", async () => {
    const weights = safetensorsOf({
      "layers.0:w": ["F32", [2, 2], Float32Array.of(10, 20, 30, 40)],
      other: ["I8", [1], Int8Array.of(1)],
    });
    enterFolder({ "w.safetensors": weights, "in.npz": readFileSync(projectPath("fixtures/arrays/compressed.npz")) });
    const line = `${RUN} --arg n=4 --arg x_ptr=in.npz --arg out_ptr=@y_ptr --arg y_ptr=w.safetensors`;
    expect(await tilec(`${line}:layers.0:w --save y_ptr=y.npy`)).toMatchObject({ status: 0 });
    expect(readNpy("y.npy")).toEqual({ dtype: "fp32", shape: [2, 2], values: [11, 22, 33, 44] });
    expect((await tilec(line)).stderr).toContain("layers.0:w, other; name one, as in w.safetensors:NAME");
    expect(await tilec(`${line}:layers.0:w --save y_ptr=./w.safetensors`)).toMatchObject({ status: 2 });
    expect(readFileSync("w.safetensors")).toEqual(weights);
  });

  test.each([
    ["out.csv", true],
    ["out.npz", true],
    ["out.NPY", false],
    ["out", false],
  ])("warns if it saves .npy bytes under another extension: %s", async (name, warns) => {
    enterFolder();
    const { stderr } = await tilec(`run add.tk --grid 1 ${addFlags(2, 4)} --save out_ptr=${name}`);
    expect(stderr.includes(`warning: ${name} holds NumPy's binary .npy format`)).toBe(warns);
    expect(readNpy(name).values).toEqual([1, 2]);
  });

  test("notes that it left out prints and asserts, and how to get them", async () => {
    enterFolder({ "k.tk": `${IMPORTS}@triton.jit\ndef k(n):\n    print("n", n)\n    assert n < 5, "too many"\n` });
    const line = "run k.tk --grid 1 --arg n=7";
    const quiet = await tilec(`${line} --target wasm`);
    expect(quiet).toMatchObject({ status: 0, stdout: "" });
    expect(quiet.stderr).toMatch(/leaves out the prints and asserts of k\n.*--debug or use --target interp/);
    for (const flags of ["--target wasm --debug", "--target interp"]) {
      const { status, stdout, stderr } = await tilec(`${line} ${flags}`);
      expect([status, stdout]).toEqual([1, "pid (0, 0, 0) idx () n: 7\n"]);
      expect(stderr).toMatch(/^k.tk:6:5: error: device_assert failed: too many/);
    }
    expect((await tilec(`run add.tk --target wasm --grid 1 ${addFlags(2, 4)}`)).stderr).toBe("");
  });

  test("takes a uint16 file for bf16", async () => {
    enterFolder({ "x.npy": npyOf([1.5], "bf16", []) });
    await tilec(
      `${RUN} --signature *bf16,*bf16,*bf16,i32 --arg n=1 --arg x_ptr=x.npy --arg y_ptr=ones:1:bf16 --arg out_ptr=x.npy --save out_ptr=o.npy`,
    );
    expect(readNpy("o.npy")).toEqual({ dtype: "u16", shape: [], values: [0x4020] });
  });

  test("runs on empty arrays", async () => {
    enterFolder({ "e.npy": npyOf([], "fp32", [0, 3]) });
    await tilec(`${RUN} --arg n=0 --arg x_ptr=e.npy --arg y_ptr=e.npy --arg out_ptr=e.npy --save out_ptr=o.npy`);
    expect(readFileSync("o.npy")).toEqual(readFileSync("e.npy"));
  });

  test("generates standard normal numbers: the same on every run, and others for each array", async () => {
    enterFolder();
    const arrays = ["--arg x_ptr=randn:100x100", "--arg y_ptr=randn:100x100", "--arg out_ptr=zeros:1"];
    await tilec(`${RUN} --arg n=0 ${arrays.join(" ")} --save x_ptr=x.npy --save y_ptr=y.npy`);
    await tilec(`${RUN} --arg n=0 ${arrays.reverse().join(" ")} --save x_ptr=again.npy`);
    const [x, y, again] = ["x", "y", "again"].map((name) => readNpy(`${name}.npy`).values);
    const mean = (term) => x.reduce((sum, _, i) => sum + term(i), 0) / x.length;
    expect(again).toEqual(x);
    expect(x.slice(0, 2)).toEqual([1.8304815, -0.29254675].map((v) => expect.closeTo(v, 6)));
    expect([mean((i) => x[i]), mean((i) => x[i] ** 2), mean((i) => x[i] * y[i])]).toEqual(
      [0, 1, 0].map((v) => expect.closeTo(v, 1)),
    );
  });

  test("keeps 64-bit integers exact, and 2.0 a float", async () => {
    const put = (value) =>
      tilec(`run - --target interp --grid 1 --arg out=zeros:1:i64 --arg value=${value}`, { input: STORE });
    expect((await put("4000000000000000002")).stdout).toContain("[6000000000000000003]");
    expect((await put("2.0")).stderr).toMatch(/<stdin>:5:\d+: error: .*\/\//);
  });

  test("shows heuristics the shape of an array", async () => {
    const input = `${IMPORTS}@triton.heuristics({"W": lambda a: a["out"].shape[1]})\n@triton.jit\ndef k(out, W: tl.constexpr):\n    tl.store(out, W)\n`;
    expect((await tilec("run - --target interp --grid 1 --arg out=zeros:2x3:i32", { input })).stdout).toContain(
      "[3, 0, 0]",
    );
  });

  test("runs and times a late dump on its own target, and refuses finished code", async () => {
    enterFolder();
    await tilec("compile add.tk -D BLOCK=4 --target wasm --dump-dir .");
    const flags = `--grid 1 ${addFlags(4, 4).replace("-D BLOCK=4", "")}`;
    expect((await tilec(`run add.wasm.low ${flags}`)).stdout).toContain("[1, 2, 3, 4]");
    expect((await tilec(`bench add.wasm.low ${flags}`)).stdout).toContain("? GB/s");
    expect((await tilec(`run add.wasm ${flags}`)).stderr).toContain("not a kind of file that tilec compiles");
  });

  test("tunes under a grid expression and keeps the choice, but takes the first config under plain numbers", async () => {
    enterFolder({ "mm.tk": readProjectFile("examples/matmul.tk") });
    const line =
      "run mm.tk --target wasm --threads 1 --arg M=4 --arg N=4 --arg K=4 --arg a_ptr=ones:16 --arg b_ptr=ones:16 --arg c_ptr=zeros:16";
    expect((await tilec(`${line} --grid 1`)).stderr).toContain("the first autotune config is taken: BM=64");
    const tuned = `${line} --grid cdiv(M,BM),cdiv(N,BN) --tuning t.json`;
    expect((await tilec(tuned)).stderr).toContain("the autotuner chose");
    expect(await tilec(tuned)).toMatchObject({ stderr: "", stdout: expect.stringContaining("[4, 4, 4, 4,") });
  });
});

describe("a mistake in the arguments", () => {
  const REST = "--arg y_ptr=ones:4 --arg out_ptr=zeros:4 --arg n=4";

  test.each([
    [
      "",
      /add.tk:\d+:\d+: error: add is missing the arguments x_ptr, y_ptr, out_ptr, n\n[\s\S]*--arg out_ptr=VALUE --arg n=VALUE/,
    ],
    [`${REST} --arg xptr=ones:4`, /no parameter 'xptr'[\s\S]*did you mean 'x_ptr'/],
    [`${REST} --arg x_ptr=zeroes:4`, /--arg x_ptr:1:1: error[\s\S]*did you mean 'zeros'/],
    [`${REST} --arg x_ptr=ones:4,4`, /--arg x_ptr:1:6: error: this is not a shape/],
    [`${REST} --arg x_ptr=ones:4:float16`, /did you mean 'fp16'/],
    [`${REST} --arg x_ptr=ones:99999x99999`, /must be smaller than 4096 MiB/],
    [`${REST} --arg x_ptr=true`, /did you mean 'True'/],
    [`${REST} --arg x_ptr=7`, /'x_ptr' is 7, not a tensor, but it is used as a pointer/],
    [`${REST} --arg x_ptr=@yptr`, /did you mean 'y_ptr'/],
    [`${REST} --arg x_ptr=@x_ptr`, /no array is given for 'x_ptr'/],
    [`${REST} --arg x_ptr=gone.npy`, /cannot read gone.npy: no such file/],
    [`${REST} --arg x_ptr=f64.npy --signature x_ptr=*fp32`, /'x_ptr' is \*fp32.*float64[\s\S]*astype\(np.float32\)/],
    [`${REST} --arg x_ptr=ones:4 --signature x_ptr=*fp16`, /write ones:4:fp16/],
    [`${REST} --arg x_ptr=ones:4 -D n=5`, /'n' is fixed to 5, so its argument cannot be 4/],
    [`${REST} --arg x_ptr=ones:4 --save n=n.npy`, /cannot save 'n'/],
    [`${REST} --arg x_ptr=ones:4 --tuning f64.npy`, /f64.npy: the tuning results are damaged/],
    [`${REST} --arg x_ptr=ones:3 --target interp`, /add.tk:11:9: error: .*offset 3 is out of bounds for x_ptr/],
  ])("names its cause: %s", async (flags, message) => {
    enterFolder({ "f64.npy": npyOf([1, 2, 3, 4], "fp64") });
    const { status, stderr } = await tilec(`${RUN} ${flags} ${flags && "--save out_ptr=o.npy"}`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect(existsSync("o.npy")).toBe(false);
  });
});

test.each([
  ["-1_000", { kind: "scalar", value: -1000 }],
  ["0xFF", { kind: "scalar", value: 255 }],
  ["1e-5", { kind: "float", value: 1e-5 }],
  ["-inf", { kind: "float", value: -Infinity }],
  ["None", { kind: "scalar", value: null }],
  ["C:\\data\\x", { kind: "file" }],
  ["C:x.npy", { kind: "file" }],
  ["zeros:3.npy", { kind: "file" }],
  ["1.NPY", { kind: "file" }],
])("the argument %s", (text, meaning) => expect(parseArgument("x", text)).toMatchObject(meaning));
