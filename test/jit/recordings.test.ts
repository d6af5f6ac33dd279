import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { load } from "../../src/driver/index.js";
import { diskResolver } from "../../src/node/imports.js";
import { enterFolder, importFile, tilec } from "../cli/support.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { typeErrorsIn } from "../support/programs.js";
import { ADD_SOURCE, IMPORTS, numbersOf, range, testDevice } from "./support.js";

const HELPERS = `${IMPORTS}
@triton.jit
def bump(x):
    return x + 1
`;

const KERNELS = `${IMPORTS}from helpers import bump

@triton.jit
def scale(x_ptr, out_ptr, bias_ptr, factor, n, BLOCK: tl.constexpr, SHIFT: tl.constexpr = 0):
    i = tl.arange(0, BLOCK)
    x = bump(tl.load(x_ptr + i, mask=i < n)) * factor + SHIFT
    if bias_ptr is not None:
        x += tl.load(bias_ptr)
    tl.store(out_ptr + i, x, mask=i < n)

@triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["n"])})
@triton.jit
def total(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out_ptr, tl.sum(tl.load(x_ptr + i, mask=i < n, other=0)))

@triton.autotune(
    [triton.Config({"BLOCK": size}, pre_hook=lambda args: args["out_ptr"].zero_()) for size in (2, 4)], key=["n"]
)
@triton.jit
def count(out_ptr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(out_ptr, tl.sum((i < n).to(tl.int32)))

@triton.jit
def pair(both, out_ptr):
    tl.store(out_ptr, tl.load(both[0]) + both[1])
`;

const loadFile = (fileName) => load(readFileSync(fileName), { fileName, resolveImport: diskResolver() });
const exportsOf = (program) => Object.fromEntries(program.kernels.map((kernel) => [kernel.name, kernel]));

/** Runs `program` with the JIT, in a fresh folder, and saves what it used. */
async function record(program, target = "wasm", path = "used.json") {
  enterFolder({ "kernels.py": KERNELS, "helpers.py": HELPERS });
  const device = await testDevice(target, { threads: 1 });
  const result = await program(device, { ...exportsOf(loadFile("kernels.py")), ...exportsOf(loadFile("add.tk")) });
  mkdirSync(resolve(path, ".."), { recursive: true });
  writeFileSync(path, device.saveRecording({ path }));
  return result;
}

async function built(flags = "", name = "kernels.mjs") {
  expect(await tilec(`build used.json --emit js -o ${name} ${flags}`)).toMatchObject({ status: 0 });
  return importFile(name);
}

async function scaled(device, { scale }, more = {}, dtype = "fp32") {
  const [x_ptr, out_ptr] = [device.tensor(range(4), dtype), device.zeros(4, dtype)];
  await device.launch(scale, [1], { x_ptr, out_ptr, bias_ptr: null, factor: 2, n: 3, BLOCK: 4, ...more });
  return numbersOf(out_ptr);
}

async function summed(device, { total }, n, more = {}) {
  const out_ptr = device.zeros(1);
  await device.launch(total, [1], { x_ptr: device.tensor(range(n)), out_ptr, n, ...more });
  return (await numbersOf(out_ptr))[0];
}

async function everyKind(device, kernels) {
  const [counted, paired, x] = [device.tensor([100], "i32"), device.zeros(1), device.tensor(range(32))];
  await device.launch(kernels.count, ({ n, BLOCK }) => [Math.ceil(n / BLOCK)], { out_ptr: counted, n: 7 });
  await device.launch(kernels.pair, [1], { both: [device.tensor([3]), 4], out_ptr: paired });
  await device.launch(kernels.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 16, BLOCK: 16 });
  return [
    await scaled(device, kernels),
    await scaled(device, kernels, { bias_ptr: device.tensor([10]), n: 1 }),
    await scaled(device, kernels, { SHIFT: { python: "2.0" } }),
    await scaled(device, kernels, { factor: 3 }, "i32"),
    [await summed(device, kernels, 3), await summed(device, kernels, 5)],
    [...(await numbersOf(counted)), ...(await numbersOf(paired)), ...(await numbersOf(x.subarray(15, 17)))],
  ];
}

const RESULTS = [
  [2, 4, 6, 0],
  [12, 0, 0, 0],
  [4, 6, 8, 0],
  [3, 6, 9, 0],
  [3, 10],
  [7, 7, 30, 16],
];

describe.each(NATIVE_TARGETS)("a module built from a recording, on %s", (target) => {
  test("gives what the JIT gave", async () => {
    expect(await record(everyKind)).toEqual(RESULTS);
    expect(await everyKind(await testDevice(target), await built(`--target ${target}`))).toEqual(RESULTS);
  });

  test("has the JIT's specialised code, and takes general code for other arguments", async () => {
    const doubled = async (device, { add }, n, offset = 0) => {
      const loads = vi.spyOn(device.engine, "load");
      const [x, out] = [device.tensor(range(33)).subarray(offset), device.zeros(32)];
      await device.launch(add, [1], { x_ptr: x, y_ptr: x, out_ptr: out, n, BLOCK: 32 });
      expect(await numbersOf(out)).toEqual(range(32).map((i) => (i < n ? 2 * (i + offset) : 0)));
      const [{ binary, code }] = loads.mock.lastCall;
      return binary?.join() ?? code.replace(/^ +/gm, "");
    };
    const specialised = await record((device, kernels) => doubled(device, kernels, 16), target);
    const [device, module] = [await testDevice(target, { threads: 1 }), await built(`--target ${target}`)];
    expect(await doubled(device, module, 32)).toBe(specialised);
    expect(await doubled(device, module, 10)).not.toBe(specialised);
    expect(await doubled(device, module, 16, 1)).not.toBe(specialised);
  });

  test("writes in place through more arrays than there are bindings", async () => {
    const names = range(10).map((index) => `p${index}`);
    const sum = names.map((name) => `tl.load(${name})`).join(" + ");
    const kernel = load(`${IMPORTS}@triton.jit\ndef many(${names}, out):\n    tl.store(out, ${sum})\n`).kernel();
    const run = async (device, many) => {
      const args = Object.fromEntries(names.map((name) => [name, device.tensor([1])]));
      await device.launch(many, [1], { ...args, out: args.p0 });
      return numbersOf(args.p0);
    };
    await record((device) => run(device, kernel));
    expect(await run(await testDevice(target, { portable: true }), (await built()).many)).toEqual([10]);
  });
});

test("a launch that no variant fits is told why", async () => {
  await record(everyKind);
  const [device, module] = [await testDevice("wasm"), await built("--target wasm")];
  await expect(scaled(device, module, { BLOCK: 8 })).rejects.toThrow("it was compiled with BLOCK = 4, not 8");
  await expect(scaled(device, module, {}, "fp16")).rejects.toThrow(/none of its 4 recorded variants fits.*fp16/s);
  await expect(summed(device, module, 7)).rejects.toThrow("a heuristic computes 'BLOCK'");
  expect(await summed(device, module, 7, { BLOCK: 8 })).toBe(21);
});

test("a recording holds no array and no absolute path, and does not depend on the order of the launches", async () => {
  const textFor = async (sizes) => {
    await record(
      async (device, kernels) => {
        for (const n of sizes) await summed(device, kernels, n);
      },
      "wasm",
      "out/used.json",
    );
    return readFileSync("out/used.json", "utf8");
  };
  const text = await textFor([3, 16]);
  expect(await textFor([16, 3, 16])).toBe(text);
  expect(JSON.parse(text)).toMatchObject({
    format: "tilec-recording",
    version: 1,
    variants: [
      {
        file: "../kernels.py",
        kernel: "total",
        constexprs: { BLOCK: "16" },
        specialization: { n: { divisibility: 16 } },
      },
      { types: { x_ptr: "*fp32", out_ptr: "*fp32", n: "i32" }, constexprs: { BLOCK: "4" } },
    ],
  });
  expect((await tilec("build out/used.json")).stderr).toContain("compiled 2 variants of 1 kernel");
});

test("the source is read as it is now", async () => {
  await record(async (device, kernels) => [await scaled(device, kernels), await summed(device, kernels, 3)]);
  writeFileSync("helpers.py", HELPERS.replace("x + 1", "x + 5"));
  writeFileSync(
    "kernels.py",
    KERNELS.replace("constexpr = 0", "constexpr = 100").replace('args["n"])', 'args["n"]) * 2'),
  );
  const [device, module] = [await testDevice("wasm"), await built("--target wasm")];
  expect(await scaled(device, module)).toEqual([110, 112, 114, 0]);
  expect(await summed(device, module, 3, { BLOCK: 8 })).toBe(3);
  writeFileSync("kernels.py", KERNELS.replace("tl.sum(", "tl.summ("));
  expect(await tilec("build used.json")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^note: total: the variant that fails is .*BLOCK=4\nkernels.py:17:/),
  });
  renameSync("kernels.py", "moved.py");
  expect(await tilec("build used.json")).toMatchObject({ status: 1, stderr: expect.stringContaining("kernels.py") });
});

test("each variant has a folder of dumps, and diff has a line for each kernel", async () => {
  await record(async (device, kernels) => {
    for (const n of [1, 3]) await scaled(device, kernels, { n });
    await summed(device, kernels, 3);
  });
  await tilec("build used.json --dump-dir before");
  await tilec("build used.json --dump-dir same");
  writeFileSync("helpers.py", HELPERS.replace("x + 1", "x + 5"));
  await tilec("build used.json --dump-dir after");
  const folders = readdirSync("before");
  expect(folders.map((name) => name.replace(/-\w{8}$/, ""))).toEqual(["scale", "scale", "total"]);
  expect(readdirSync(`before/${folders[2]}`)).toEqual(
    expect.arrayContaining(["total.ttir", "total.wgsl", "total.wat"]),
  );
  expect(await tilec("diff before same")).toMatchObject({ status: 0 });
  const { status, stdout } = await tilec("diff before after --summary");
  expect([status, stdout]).toEqual([1, "  scale  2 variants changed from ttir on\n  total  1 variant same\n"]);
});

test("kernels of one name from two files are both exported", async () => {
  await record(async (device, { add }) => {
    writeFileSync("other.py", ADD_SOURCE.replace("x + y", "x - y"));
    const x = device.zeros(4);
    for (const kernel of [add, loadFile("other.py").kernel()]) {
      await device.launch(kernel, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 4, BLOCK: 4 });
    }
  });
  expect(Object.keys(await built("--target wasm")).sort()).toEqual(["add_add", "cdiv", "openDevice", "other_add"]);
});

test("the module's types accept the recorded launches, and no others", async () => {
  await record(async (device, kernels) => [await scaled(device, kernels), await scaled(device, kernels, {}, "i32")]);
  await built("--target wasm");
  const use = (dtype) => `
    import { cdiv, openDevice, scale } from "./kernels.mjs";
    const device = await openDevice();
    const x = device.zeros(4, "${dtype}");
    await device.launch(scale, (meta) => [cdiv(meta.n, meta.BLOCK)], { x_ptr: x, out_ptr: x, bias_ptr: null, factor: 2, n: 3 });`;
  expect(typeErrorsIn({ "right.mts": use("i32"), "wrong.mts": use("fp16") })).toEqual(["wrong.mts"]);
});

test("a recording may be saved with a byte order mark, CRLF or UTF-16", async () => {
  await record((device, kernels) => summed(device, kernels, 3));
  const text = `\uFEFF${readFileSync("used.json", "utf8").replaceAll("\n", "\r\n")}`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeFileSync("used.json", text, encoding);
    expect((await tilec("build used.json")).stderr).toContain("compiled 1 variant");
  }
});

test.each([
  [(text) => text.slice(0, 100), "used.json is damaged"],
  [(text) => text.replace('"version": 1', '"version": 2'), "it needs a later release"],
  [(text) => text.replace('"*fp32"', '"*float"'), 'variant 1 has no valid "types"'],
  [(text) => text.replace('"total"', '"totals"'), "totals"],
  [() => ADD_SOURCE, "used.json is not a recording"],
])("a bad recording is refused, and nothing is written (%#)", async (spoil, message) => {
  await record((device, kernels) => summed(device, kernels, 3));
  writeFileSync("used.json", spoil(readFileSync("used.json", "utf8")));
  const before = readdirSync(".");
  const { status, stderr } = await tilec("build used.json --dump-dir dumps --emit js -o out.js");
  expect([status, stderr, readdirSync(".")]).toEqual([1, expect.stringContaining(message), before]);
});
