import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/driver/index.js";
import { ADD_SOURCE, add, testDevice } from "../jit/support.js";
import { readProjectFile } from "../support/files.js";
import { addFlags, enterFolder, tilec } from "./support.js";

const ADD = "compile add.tk -D BLOCK=64";
const text = (path) => readFileSync(path, "utf8");

describe("compile", () => {
  test("prints ttir, and notes the inferred signature on standard error", async () => {
    enterFolder();
    const { status, stdout, stderr } = await tilec(ADD);
    expect(status).toBe(0);
    expect(stdout).toContain("tt.func public @add");
    expect(stderr).toBe("note: inferred the signature x_ptr=*fp32,y_ptr=*fp32,out_ptr=*fp32,n=i32\n");
  });

  test("reads source and IR from standard input", async () => {
    const { stdout } = await tilec("compile - -D BLOCK=64", { input: ADD_SOURCE });
    expect(await tilec("compile -", { input: stdout })).toMatchObject({ status: 0, stdout });
  });

  test("writes wasm under the file's base name in the current folder, or where -o says", async () => {
    enterFolder({ "my kernels/vector add.py": ADD_SOURCE });
    await tilec(["compile", "my kernels/vector add.py", "-DBLOCK=64", "--emit", "wasm"]);
    const { bytes } = await tilec(`${ADD} --emit wasm -o -`);
    expect(WebAssembly.validate(bytes)).toBe(true);
    expect(readFileSync("vector add.wasm")).toEqual(bytes);
  });

  test.each([
    ["add.js", "add.d.ts"],
    ["add.mjs", "add.d.mts"],
  ])("puts the types of %s in %s", async (code, types) => {
    enterFolder();
    await tilec(`${ADD} --emit js --target wasm -o out/${code}`);
    expect(readdirSync("out").sort()).toEqual([types, code]);
  });

  test("finds imports through -I", async () => {
    enterFolder({
      "lib/sizes.py": "SIZE = 32",
      "k.tk": `from sizes import SIZE\n${ADD_SOURCE.replaceAll("0, BLOCK", "0, SIZE")}`,
    });
    expect((await tilec("compile k.tk -D BLOCK=32 -I lib")).stdout).toContain("tensor<32xf32>");
  });

  test("dumps every stage of both targets, or of the one that is named", async () => {
    const folder = enterFolder();
    await tilec([...ADD.replace("add.tk", "").split(/ +/), `${folder}/add.tk`, "--dump-dir", "both"]);
    await tilec(`${ADD} --dump-dir one --target wasm`);
    const stages = (target) => ["layout", "low", "vector"].map((stage) => `add.${target}.${stage}`);
    const one = ["add.js", "add.ttir", "add.views", "add.wasm", ...stages("wasm"), "add.wat"];
    expect(readdirSync("one").sort()).toEqual(one);
    expect(readdirSync("both").sort()).toEqual([...one, ...stages("webgpu"), "add.wgsl"]);
    for (const name of readdirSync("both")) expect(text(`both/${name}`)).not.toContain(folder);
  });
});

describe("output files", () => {
  test("stay as they were when the command fails", async () => {
    enterFolder({ "out.ttir": "old", "dumps/add.views/in the way": "" });
    expect((await tilec("compile add.tk -o out.ttir")).status).toBe(1);
    const blocked = await tilec(`${ADD} -o out.ttir --target wasm --dump-dir dumps`);
    expect(blocked).toMatchObject({ status: 1, stderr: expect.stringContaining("it is a folder") });
    expect(text("out.ttir")).toBe("old");
    expect(readdirSync("dumps")).toEqual(["add.views"]);
  });

  test("never replace the source", async () => {
    enterFolder();
    expect((await tilec(`${ADD} -o ./add.tk`)).status).toBe(2);
    expect((await tilec(`run add.tk --grid 1 ${addFlags(4, 4)} --save out_ptr=./add.tk`)).status).toBe(2);
    expect(text("add.tk")).toBe(ADD_SOURCE);
  });

  test.each([
    "--save out_ptr=new.npy --save x_ptr=./new.npy",
    "--save out_ptr=old.npy --save x_ptr=./old.npy",
    "--save out_ptr=new.npy --tuning new.npy",
  ])("never replace one another: %s", async (flags) => {
    enterFolder({ "old.npy": "old" });
    const result = await tilec(`run add.tk --grid 1 ${addFlags(4, 4)} ${flags}`);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("two outputs would go to") });
    expect([readdirSync(".").sort(), text("old.npy")]).toEqual([["add.tk", "old.npy"], "old"]);
  });

  test("get a warning if their name is that of another stage", async () => {
    enterFolder();
    const slip = await tilec(`${ADD} -o add.wgsl`);
    expect(slip).toMatchObject({ status: 0, stderr: expect.stringMatching(/add.wgsl holds ttir\n.*--emit wgsl/) });
    for (const flags of ["-o add.txt", "--emit wgsl -o add.wgsl", "--emit js -o add.mjs"]) {
      expect((await tilec(`${ADD} ${flags}`)).stderr).not.toContain("warning");
    }
  });

  test("cannot be a folder that is yet to be made", async () => {
    enterFolder();
    expect((await tilec(`${ADD} -o new/`)).stderr).toContain("cannot write new/: it is a folder");
  });

  test.skipIf(process.platform === "win32")("keep their permissions and their links", async () => {
    enterFolder({ "real.ttir": "old" });
    chmodSync("real.ttir", 0o600);
    symlinkSync("real.ttir", "link.ttir");
    await tilec(`${ADD} -o link.ttir`);
    expect(lstatSync("link.ttir").isSymbolicLink()).toBe(true);
    expect(statSync("real.ttir").mode & 0o777).toBe(0o600);
    expect(text("real.ttir")).toContain("tt.func");
  });
});

describe("specialised code", () => {
  test.each(["ttir", "views", "low", "wgsl", "wat"])("says in its first line what it assumes, as %s", async (stage) => {
    enterFolder();
    const { stdout } = await tilec(`${ADD} --signature n=i32:16 --emit ${stage}`);
    expect(stdout).toMatch(/^(\/\/|;;) Assumes that n is divisible by 16\.\n/);
    expect((await tilec(`${ADD} --emit ${stage}`)).stdout).not.toContain("divisible");
  });

  test("says so in the custom section, as wasm", async () => {
    enterFolder();
    const { bytes } = await tilec(`${ADD} --signature n=i32:16 --emit wasm -o -`);
    const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(bytes), "tilec");
    expect(JSON.parse(Buffer.from(section).toString())).toMatchObject({
      version: 1,
      assumes: ["n is divisible by 16"],
    });
  });

  test("refuses other arguments, when the dump of a launch is run", async () => {
    enterFolder();
    const device = await testDevice("wasm");
    const [x, out] = [device.zeros(4), device.zeros(4)];
    const { kernel, variant } = (await device.prepare(add, [1], { x_ptr: x, y_ptr: x, out_ptr: out, n: 1, BLOCK: 4 }))
      .compiled;
    writeFileSync("one.ttir", compile(kernel, { variant }));
    expect(text("one.ttir")).toMatch(/y_ptr is the same array as x_ptr.*n is 1\./s);
    const run = (y, n) =>
      tilec(
        `run one.ttir --target wasm --grid 1 --arg x_ptr=ones:4 --arg y_ptr=${y} --arg out_ptr=zeros:4 --arg n=${n}`,
      );
    expect((await run("@x_ptr", 1)).stdout).toContain("[2, 0, 0, 0]");
    expect((await run("@x_ptr", 3)).stderr).toContain("compiled for n = 1, not 3");
    expect((await run("ones:4", 1)).stderr).toContain("'y_ptr' being the same array as 'x_ptr'");
  });
});

describe("list", () => {
  test("gives JSON on request", async () => {
    const { stdout } = await tilec("list - --json", { input: readProjectFile("examples/matmul.tk") });
    const { version, kernels } = JSON.parse(stdout);
    expect([version, kernels]).toMatchObject([
      1,
      [{ name: "matmul", helper: false, autotune: { key: ["M", "N", "K"] } }],
    ]);
    expect(kernels[0].parameters.at(-1)).toEqual({ name: "BK", constexpr: true });
  });

  test("shows each kernel with its parameters, and where a constexpr gets its value", async () => {
    const { stdout } = await tilec("list -", { input: readProjectFile("examples/matmul.tk") });
    expect(stdout).toMatch(/^matmul .*autotuned.*\n {2}a_ptr\n/);
    expect(stdout).toMatch(/BK +constexpr +tuned: 16, 32/);
  });
});

describe("opt", () => {
  const IR = `tt.func public @k(%p: !tt.ptr<i32>, %n: i32) {
    %a = arith.addi %n, %n : i32
    %b = arith.addi %n, %n : i32
    %unused = arith.muli %a, %b : i32
    tt.store %p, %b : !tt.ptr<i32>
    tt.return
  }`;

  test("runs the named passes and no others", async () => {
    const count = async (passes) =>
      (await tilec(`opt - --pass ${passes}`, { input: IR })).stdout.match(/arith\./g).length;
    expect([await count("licm"), await count("cse"), await count("cse,dce")]).toEqual([3, 2, 1]);
  });

  test("suggests the nearest pass", async () => {
    const { status, stderr } = await tilec("opt - --pass canonicalise", { input: IR });
    expect([status, stderr]).toEqual([2, expect.stringContaining("did you mean 'canonicalize'?")]);
  });
});

describe("diff", () => {
  test("is quiet about equal dumps, and starts from the first stage that differs", async () => {
    enterFolder({ "edited.tk": ADD_SOURCE.replace("x + y", "x * y") });
    for (const [file, folder] of [
      ["add.tk", "a"],
      ["add.tk", "b"],
      ["edited.tk", "c"],
    ]) {
      await tilec(`compile ${file} -D BLOCK=64 --target wasm --dump-dir ${folder}`);
    }
    expect(await tilec("diff a b")).toMatchObject({ status: 0, stdout: "No differences in 8 dumps.\n" });
    const { status, stdout } = await tilec("diff a c");
    expect(status).toBe(1);
    expect(stdout).toMatch(/^The first stage that differs is ttir\.[\s\S]*\n-.*arith.addf.*\n\+.*arith.mulf/);
    expect(stdout.match(/^\+\+\+/gm)).toHaveLength(1);
    expect((await tilec("diff a c --all")).stdout.match(/^\+\+\+/gm)).toHaveLength(7);
  });

  test("orders stages as the pipeline does, and ignores line ends and other files", async () => {
    enterFolder({
      ...{ "a/k.ttir": "x\n", "a/k.views": "old\n", "a/k.wasm.layout": "old\n", "a/notes.txt": "" },
      ...{ "b/k.ttir": "x\r\n", "b/k.views": "new\n", "b/k.wasm.layout": "new\n" },
    });
    expect((await tilec("diff a b")).stdout).toMatch(/^The first stage that differs is views/);
    writeFileSync("b/extra.ttir", "");
    expect((await tilec("diff a b")).stdout).toContain("extra.ttir: only in b");
  });

  test("refuses a folder with no dumps, which would otherwise always pass", async () => {
    enterFolder({ "a/notes.txt": "" });
    expect(await tilec("diff a a")).toMatchObject({ status: 1, stderr: expect.stringContaining("a holds no dumps") });
    expect((await tilec("diff gone a")).stderr).toContain("cannot read gone: no such file or folder");
  });
});
