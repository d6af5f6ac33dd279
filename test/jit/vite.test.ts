import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, createLogger, createServer } from "vite";
import { expect, onTestFinished, test } from "vitest";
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
};

const LIBRARY = projectPath("src", "index.ts");

/** Bundles an application that is just these lines, but leaves the library outside. */
async function bundle(main) {
  const root = scratchFolder({ ...FILES, "main.js": main });
  const warnings = [];
  const customLogger = { ...createLogger("silent"), warn: (warning) => warnings.push(warning) };
  const rollupOptions = { external: ["tilec"], output: { paths: { tilec: pathToFileURL(LIBRARY).href } } };
  const lib = { entry: "main.js", formats: ["es"], fileName: "main" };
  const config = { root, configFile: false, logLevel: "warn", customLogger, plugins: [tilec()] };
  const [{ output }] = await build({ ...config, build: { lib, rollupOptions, write: false } });
  const { code } = output[0];
  const folder = scratchFolder({ "main.mjs": code });
  return { code, warnings, module: await import(/* @vite-ignore */ join(folder, "main.mjs")) };
}

test("kernels whose constexprs are known are compiled in, and share one runtime", async () => {
  const { code, warnings, module } = await bundle(`
    export { add, openDevice } from "./add.tk?BLOCK=4";
    export { scale } from "./scale.tk";
  `);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining("inferred the signature")));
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
  expect(warnings).toContainEqual(expect.stringContaining("runs on wasm only"));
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

test("?raw stays Vite's", async () => {
  expect((await bundle('export { default } from "./add.tk?raw";')).module.default).toBe(ADD_SOURCE);
});

test("a mistake fails the build with its place", async () => {
  await expect(bundle('export * from "./add.tk?BLOCK=3";')).rejects.toThrow(/add\.tk:9:\d+: error/);
  await expect(bundle('export * from "./add.tk?BLOK=4";')).rejects.toThrow("did you mean 'BLOCK'?");
});

test("the development server serves a kernel as a module", async () => {
  const root = scratchFolder(FILES);
  const config = { root, configFile: false, logLevel: "silent", plugins: [tilec()] };
  const server = await createServer({ ...config, server: { middlewareMode: true, ws: false, watch: null } });
  onTestFinished(() => server.close());
  expect((await server.transformRequest("/add.tk?import&BLOCK=4")).code).toContain("export { kernel0 as add }");
});
