// The types of an application's imports, as the real tsc sees them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildApp, checkTypes, installedFolder } from "../support/apps.js";
import { readProjectFile } from "../support/files.js";
import { outputOf, runProgram, TILEC } from "../support/programs.js";
import { ADD_SOURCE, IMPORTS } from "./support.js";

const TYPES = "src/tilec-env.d.ts";

const application = (main, files = {}, options = "") =>
  installedFolder({
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({
      compilerOptions: { target: "es2023", module: "preserve", strict: true, noEmit: true, types: [] },
      include: ["src"],
    }),
    "vite.config.js": `import tilec from "tilec/vite";
      export default { plugins: [tilec(${options})], resolve: { alias: { "@kernels": import.meta.dirname + "/lib" } } };`,
    "index.html": '<script type="module" src="./src/main.ts"></script>',
    "src/main.ts": main,
    "src/add.tk": ADD_SOURCE,
    ...files,
  });

const declare = (folder) => outputOf(process.execPath, [TILEC, "types"], folder);

const STRICT = `
import { compile, openDevice as openLibrary } from "tilec";
import { add, cdiv, openDevice } from "./add.tk?BLOCK=4";
import { add as addHalves } from './add.tk?BLOCK=4&signature=*fp16,*fp16,*fp16,i32';
import { add as addLater } from "./add.tk?jit";
import { matmul, forms, square } from "@kernels/ops.py?jit";
import { square as squareOf4 } from "@kernels/ops.py?kernel=square&signature=x=fp32[4]";
import { fill } from "./fill.tk";
import "./inner/more";

const [device, library] = [await openDevice(), await openLibrary()];
const [x, h, n] = [device.zeros(4), device.zeros(4, "fp16"), 4];
const floats = { x_ptr: x, y_ptr: x, out_ptr: x, n };

await device.launch(add, (meta) => [cdiv(n, meta.BLOCK)], floats);
await device.launch(addHalves, [1], { x_ptr: h, y_ptr: h, out_ptr: h, n });
await device.launch(fill, [1], { near: x });
// @ts-expect-error
await device.launch(addHalves, [1], floats);
// @ts-expect-error
await device.launch(add, [1], { x_ptr: x, y_ptr: x, n });
// @ts-expect-error
await device.launch(add, (meta) => [meta.BLOK], floats);
// @ts-expect-error
device.saveTuning();

await library.launch(addLater, (meta) => [cdiv(n, meta.BLOCK)], { ...floats, x_ptr: h, BLOCK: 4, num_warps: 1 });
await library.launch(matmul, ({ M, BM }) => [cdiv(M, BM)], { a_ptr: x, b_ptr: h, c_ptr: x, M: n, N: n, K: n });
const descriptor = { base: x, shape: [4], strides: [1], blockShape: [4] };
await library.launch(forms, [1], { descriptor, pair: [x, 2], strides: [1, 2], bias: null, unused: x, mode: "relu" });
compile(addLater);
await library.call(square, { x });
const squares: Float32Array = await (await device.call(squareOf4, { x })).read();
// @ts-expect-error
await device.call(squareOf4, { x: h });
// @ts-expect-error
await library.call(square, { y: x });
// @ts-expect-error
await library.launch(addLater, [1], floats);
// @ts-expect-error
await library.launch(addLater, [1], { ...floats, BLOCK: 4, x_ptr: 3 });
// @ts-expect-error
await library.launch(addLater, [1], { ...floats, BLOCK: 4, n: x });
// @ts-expect-error
await library.launch(addLater, (meta) => [meta.BLOCK.length], { ...floats, BLOCK: 4 });
`;

const INNER = `
import { openDevice } from "tilec";
const device = await openDevice();
await device.launch((await import("./fill.tk")).fill, [1], { far: device.zeros(1) });
const { fill } = await import("../fill.tk");
// @ts-expect-error
await device.launch(fill, [1], { far: device.zeros(1) });
`;

const OPS = `${IMPORTS}from .matmul import matmul
import tilec
@tilec.jit
def square(x):
    return x * x
@triton.jit
def forms(descriptor, pair, strides, bias, unused, mode):
    value = descriptor.load([0]) * pair[1]
    if bias is not None:
        value += tl.load(bias)
    if mode == "relu":
        value = tl.maximum(value, 0)
    tl.store(pair[0] + tl.arange(0, 4) * strides[0], value)
`;

const fill = (name) => `${IMPORTS}@triton.jit\ndef fill(${name}):\n    tl.store(${name}, 1.0)\n`;

test("on a fresh checkout, tilec types lets tsc accept right launches and refuse wrong ones", () => {
  const folder = application(STRICT, {
    "src/inner/more.ts": INNER,
    "src/fill.tk": fill("near"),
    "src/inner/fill.tk": fill("far"),
    "lib/ops.py": OPS,
    "lib/matmul.tk": readProjectFile("examples/matmul.tk"),
  });
  expect(() => checkTypes(folder)).toThrow("Cannot find module './add.tk?BLOCK=4'");
  expect(declare(folder)).toContain("tilec-env.d.ts");
  checkTypes(folder);
});

const PLAIN = 'import { add } from "./add.tk?BLOCK=4";\nconsole.log(add.name);\n';

test("a build writes the same file", () => {
  const folders = [application(PLAIN), application(PLAIN)];
  declare(folders[0]);
  buildApp(folders[1]);
  const [declared, built] = folders.map((folder) => readFileSync(join(folder, TYPES), "utf8"));
  expect(built).toContain("x_ptr");
  expect(built).toBe(declared);
});

test.each([
  ["declares the import itself", PLAIN, { "src/own.d.ts": 'declare module "*.tk?BLOCK=4";' }, ""],
  ["asks for none", PLAIN, {}, "{ types: false }"],
  ["imports kernels from JavaScript alone", "", { "src/other.js": PLAIN }, ""],
])("an application that %s gets no file", (_, ...parts) => {
  const folder = application(...parts);
  expect(declare(folder)).toContain("no import of kernels");
  expect(existsSync(join(folder, TYPES))).toBe(false);
});

test.each([
  ["a kernel has a fault", { "src/add.tk": `${ADD_SOURCE}def (` }, /add\.tk:\d+:\d+: error/],
  ["the file is the user's", { [TYPES]: "// mine" }, /did not write .*tilec-env\.d\.ts/],
  ["the plugin is not there", { "vite.config.js": "export default {};" }, /has no tilec plugin/],
])("tilec types fails where %s", (_, files, message) => {
  const folder = application(PLAIN, files);
  expect(runProgram(process.execPath, [TILEC, "types"], folder)).toEqual({
    status: 1,
    output: expect.stringMatching(message),
  });
  for (const [name, text] of Object.entries(files)) expect(readFileSync(join(folder, name), "utf8")).toBe(text);
});

test("a recording that TypeScript would take for JSON is pointed out", () => {
  const recording = '{ "format": "tilec-recording", "version": 1, "variants": [] }';
  const folder = application('import "./used.json";', { "src/used.json": recording });
  expect(declare(folder)).toContain("import ./used.json?kernels");
});
