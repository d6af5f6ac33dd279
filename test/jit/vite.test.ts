import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, createLogger, createServer } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { load } from "../../src/index.js";
import tilec from "../../src/node/vite.js";
import { projectPath, scratchFolder } from "../support/files.js";
import { ADD_SOURCE, IMPORTS, numbersOf, testDevice } from "./support.js";

const FILES = {
  "add.tk": ADD_SOURCE,
  "helpers.py": `${IMPORTS}@triton.jit\ndef triple(x):\n    return 3 * x\n`,
  "scale.tk": `${IMPORTS}from .helpers import triple
@triton.jit
def scale(x, BLOCK: tl.constexpr = 4):
    i = tl.arange(0, BLOCK)
    tl.store(x + i, triple(tl.load(x + i)))
`,
  "ops/__init__.py": "from .more import *\nfrom ..helpers import triple\n",
  "ops/more.py": "import torch\nfrom triton import *\nfrom ..add import add as plus\nfrom ..scale import *\n",
  "mixed.py": `${IMPORTS}from .add import add
from .scale import scale
@triton.jit
def clear(x):
    tl.store(x, 0)
`,
  "arrays.py": "import tilec\n@tilec.jit\ndef square(x):\n    return x * x\n",
  "script.py": "print('no kernel')\n",
};

const LIBRARY = projectPath("src", "index.ts");

/** Bundles an application that is just these lines, but leaves the library outside. */
async function bundle(main, { files = {}, plugins = [], ...more } = {}) {
  const root = scratchFolder({ ...FILES, ...files, "main.js": main });
  const [warnings, notes] = [[], []];
  const keepIn = (list) => (text) => text.includes("[plugin tilec]") && list.push(text);
  const customLogger = { ...createLogger("silent"), warn: keepIn(warnings), info: keepIn(notes) };
  const rollupOptions = { external: ["tilec"], output: { paths: { tilec: pathToFileURL(LIBRARY).href } } };
  const lib = { entry: "main.js", formats: ["es"], fileName: "main" };
  const config = { root, configFile: false, logLevel: "info", customLogger, plugins: [tilec(), ...plugins], ...more };
  const [{ output }] = await build({ ...config, build: { lib, rollupOptions, write: false } });
  const { code } = output[0];
  const folder = scratchFolder({ "main.mjs": code });
  return { code, warnings, notes, module: await import(/* @vite-ignore */ join(folder, "main.mjs")) };
}

test("kernels whose constexprs are known are compiled in, and share one runtime", async () => {
  const { code, warnings, module } = await bundle(`
    export { add, openDevice } from "./add.tk?BLOCK=4";
    export { scale } from "./scale.tk";
  `);
  expect(warnings).toEqual([]);
  expect(code).not.toContain("index.ts");
  expect(code.match(/the tensor was disposed/g)).toHaveLength(1);
  const device = await module.openDevice("wasm");
  const x = device.tensor([1, 2, 3, 4]);
  await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 3 });
  await device.launch(module.scale, [1], { x });
  expect(await numbersOf(x)).toEqual([6, 12, 18, 12]);
});

test("a kernel that WebGPU refuses opens a wasm device, even beside a GPU", async () => {
  const { warnings, module } = await bundle('export * from "./add.tk?BLOCK=4&signature=x_ptr=*fp64";');
  expect(warnings).toEqual([expect.stringContaining("runs on wasm only")]);
  expect((await module.openDevice("auto", { device: { queue: {} } })).target).toBe("wasm");
  expect(module.cdiv(5, 4)).toBe(2);
});

test("other kernels bring their sources, and are compiled at launch", async () => {
  const { warnings, module } = await bundle(`
    export { add } from "./add.tk";
    export { scale } from "./scale.tk?jit";
  `);
  expect(warnings).toEqual([expect.stringContaining("import it with ?BLOCK=...")]);
  const device = await testDevice("wasm");
  const x = device.tensor([1, 2, 3, 4]);
  await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 3, BLOCK: 4 });
  await device.launch(module.scale, [1], { x, BLOCK: 2 });
  expect(await numbersOf(x)).toEqual([6, 12, 6, 4]);
});

test("an inferred signature is shown, and a stated one is not", async () => {
  const { notes } = await bundle(`
    export { add } from "./add.tk?BLOCK=4";
    export { scale } from "./scale.tk?signature=*i32";
  `);
  const signature = "x_ptr=*fp32,y_ptr=*fp32,out_ptr=*fp32,n=i32";
  expect(notes).toEqual([expect.stringContaining(`add.tk: inferred the signature ${signature}`)]);
});

test.each(["BLOCK=4", "jit"])("with ?%s, a package exports the kernels that it imports", async (query) => {
  const { warnings, module } = await bundle(`export * as ops from "./ops/__init__.py?${query}";`);
  expect(warnings).toEqual([]);
  expect(Object.keys(module.ops).sort()).toEqual(["cdiv", "openDevice", "plus", "scale"]);
  const device = await testDevice("wasm");
  const x = device.tensor([1, 2, 3, 4]);
  await device.launch(module.ops.plus, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 3, BLOCK: 4 });
  await device.launch(module.ops.scale, [1], { x });
  expect(await numbersOf(x)).toEqual([6, 12, 18, 12]);
});

test("a kernel that is imported beside the file's own is exported if it compiles, and fails no build", async () => {
  const { code, warnings, module } = await bundle('export * as mixed from "./mixed.py";');
  expect(Object.keys(module.mixed).sort()).toEqual(["cdiv", "clear", "openDevice", "scale"]);
  expect(warnings).toEqual([expect.stringMatching(/does not export add, which it imports: .*BLOCK/)]);
  expect(code).not.toContain("index.ts");
});

test("a function of arrays with a signature is compiled in", async () => {
  const { code, module } = await bundle('export * from "./arrays.py?signature=x=fp32[2]";');
  expect(code).not.toContain("index.ts");
  const device = await module.openDevice("wasm", { threads: 1 });
  expect(await numbersOf(await device.call(module.square, { x: device.tensor([2, 3]) }))).toEqual([4, 9]);
});

test("?jit brings the files that decorators and tables of helpers need, and no others", async () => {
  const files = {
    "sizes.py": "from .limits import LEAST\ndef block(n):\n    return LEAST if n < LEAST else n\n",
    "limits.py": "LEAST = 2\n",
    "tuning.py": `${IMPORTS}from .configs import CONFIGS\nTUNED = triton.autotune(configs=CONFIGS, key=[])\n`,
    "configs.py": `${IMPORTS}CONFIGS = [triton.Config({"ADD": 1})]\n`,
    "unused.py": "SECRET = 1\n",
    "table.py": `${IMPORTS}from .helpers import triple\n@triton.jit\ndef act(x):\n    return triple(x)\nACTS = (act,)\n`,
    "lazy.py": `${IMPORTS}from .sizes import block
from .table import ACTS
from .unused import SECRET
from .tuning import TUNED
@TUNED
@triton.heuristics({"B": lambda args: block(args["n"])})
@triton.jit
def lazy(x, n, B: tl.constexpr, ADD: tl.constexpr):
    tl.store(x + tl.arange(0, B), ACTS[0](n) + ADD)
`,
  };
  const { code, module } = await bundle('export { lazy } from "./lazy.py?jit";', { files });
  expect(code).not.toContain("SECRET = 1");
  const device = await testDevice("wasm");
  const x = device.zeros(3, "i32");
  await device.launch(module.lazy, [1], { x, n: 1 });
  expect(await numbersOf(x)).toEqual([4, 4, 0]);
});

test("a function of arrays is compiled when it is called", async () => {
  const { module } = await bundle('export { square } from "./arrays.py";');
  const device = await testDevice("wasm");
  expect(await numbersOf(await device.call(module.square, { x: device.tensor([2, 3]) }))).toEqual([4, 9]);
});

test("a Python file that has no kernel, or is an asset, stays another plugin's", async () => {
  const asText = { name: "text", load: (id) => (id.endsWith(".py?text") ? "export default 'text';" : undefined) };
  expect((await bundle('export { default } from "./script.py?text";', { plugins: [asText] })).module.default).toBe(
    "text",
  );
  const { module } = await bundle('export { default } from "./mixed.py";', { assetsInclude: ["**/*.py"] });
  expect(module.default).toMatch(/^data:/);
});

test("a recording is compiled from the source as it is now, and other JSON stays data", async () => {
  const recorder = await testDevice("wasm");
  const y = recorder.zeros(2, "i32");
  const add = load(ADD_SOURCE, { fileName: "add.tk" }).kernel();
  await recorder.launch(add, [1], { x_ptr: y, y_ptr: y, out_ptr: y, n: 2, BLOCK: 8 });
  const files = {
    "used.json": `\ufeff${recorder.saveRecording().replaceAll("\n", "\r\n")}`,
    "add.tk": ADD_SOURCE.replace("x + y", "x * y"),
    "data.json": '{ "size": 3 }',
  };
  const { code, module } = await bundle('export * from "./used.json"; export { size } from "./data.json";', { files });
  expect(code).not.toContain("index.ts");
  const device = await module.openDevice("wasm");
  const x = device.tensor([3, 4], "i32");
  await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 2 });
  expect([...(await numbersOf(x)), module.size]).toEqual([9, 16, 3]);
});

test("?raw stays Vite's", async () => {
  expect((await bundle('export { default } from "./add.tk?raw";')).module.default).toBe(ADD_SOURCE);
});

test("a mistake fails the build with its place", async () => {
  await expect(bundle('export * from "./add.tk?BLOCK=3";')).rejects.toThrow(/add\.tk:9:\d+: error/);
  await expect(bundle('export * from "./add.tk?BLOK=4";')).rejects.toThrow("did you mean 'BLOCK'?");
  await expect(bundle('export * from "./script.py?jit";')).rejects.toThrow("neither defines a kernel nor imports one");
});

async function developmentServer(root) {
  const config = { root, configFile: false, logLevel: "silent", plugins: [tilec()] };
  const server = await createServer({ ...config, server: { middlewareMode: true, ws: false } });
  onTestFinished(() => server.close());
  return server;
}

test("the development server serves a kernel as a module, if it may serve the file", async () => {
  const server = await developmentServer(scratchFolder(FILES));
  expect((await server.transformRequest("/add.tk?import&BLOCK=4")).code).toContain("export { kernel0 as add }");
  const outside = join(scratchFolder(FILES), "mixed.py");
  await expect(server.transformRequest(`/@fs/${outside}?import&jit`)).rejects.toThrow("Failed to load");
});

test("the development server follows edits, in the code and in the types", async () => {
  const root = scratchFolder({ ...FILES, "main.ts": 'import { scale } from "./scale.tk";' });
  const server = await developmentServer(root);
  const codeNow = async () => (await server.transformRequest("/scale.tk?import")).code;
  const typesNow = () => readFileSync(join(root, "tilec-env.d.ts"), "utf8");
  const patience = { timeout: 60_000, interval: 200 };
  const before = await codeNow();
  expect(typesNow()).toContain('readonly x: Tensor<"fp32">');
  await expect.poll(() => Object.values(server.watcher.getWatched()).flat(), patience).toContain("helpers.py");

  writeFileSync(join(root, "helpers.py"), FILES["helpers.py"].replace("3 * x", "x << 1"));
  await expect.poll(codeNow, patience).not.toBe(before);
  await expect.poll(typesNow, patience).toContain('readonly x: Tensor<"i32">');
});
