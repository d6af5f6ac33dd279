// Installs the package as a user would, into empty folders. This needs git and the npm registry.
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { PROGRAM, pythonEnvironment } from "./python/support.js";
import { buildApp, checkTypes, developApp, serveApp } from "./support/apps.js";
import { openPage } from "./support/browser.js";
import { projectPath, readProjectFile, scratchFolder } from "./support/files.js";
import { machineHas } from "./support/machine.js";
import { outputOf, runProgram, startPlayground } from "./support/programs.js";

const UNTRACKED = /^(\.git|\.cache|node_modules|dist)$/;

const APP = `
import { cdiv, load, openDevice, type Tensor } from "tilec";

const add = load(${JSON.stringify(readProjectFile("examples/add.tk"))}).kernel("add");
const device = await openDevice("wasm");
const x: Tensor<"fp32"> = device.tensor(new Float32Array([1, 2, 3]));
await device.launch(add, (meta) => [cdiv(3, meta.BLOCK)], { x_ptr: x, y_ptr: x, out_ptr: x, n: 3, BLOCK: 2 });
console.log("sum", (await x.read()).join());

// @ts-expect-error If this passes, the types were not found.
export const wrong = () => device.zeros(1, "float");
`;

const PAGE = `
import * as early from "./add.tk?BLOCK=2";
import * as late from "./add.tk?jit";

const device = await late.openDevice("wasm");
const x = device.tensor([1, 2, 3]);
const args = { x_ptr: x, y_ptr: x, out_ptr: x, n: 3, BLOCK: 2 };
await device.launch(early.add, (meta) => [early.cdiv(3, meta.BLOCK)], args);
await device.launch(late.add, [2], args);
document.title = (await x.read()).join();

// @ts-expect-error If this passes, the import has no types.
export const wrong = () => device.launch(early.add, [1], { n: 3 });
`;

const VITE_CONFIG = `
import tilec from "tilec/vite";
import { defineConfig } from "vite";

export default defineConfig({ plugins: [tilec()] });
`;

const USER_FILES = {
  "package.json": '{ "private": true, "type": "module" }',
  "tsconfig.json": JSON.stringify({
    compilerOptions: { module: "nodenext", strict: true, types: [] },
    files: ["app.ts"],
  }),
  "web/tsconfig.json": JSON.stringify({
    compilerOptions: { module: "nodenext", strict: true, types: [], noEmit: true, skipLibCheck: true },
  }),
  "web/vite.config.ts": VITE_CONFIG,
  "web/index.html": '<script type="module" src="./page.ts"></script>',
  "web/page.ts": PAGE,
  "web/add.tk": readProjectFile("examples/add.tk"),
  "app.ts": APP,
  "add.tk": readProjectFile("examples/add.tk"),
  "program.py": PROGRAM,
};

const RUN_ADD =
  "tilec run add.tk --grid 1 -D BLOCK=4 --arg x_ptr=arange:3 --arg y_ptr=@x_ptr --arg out_ptr=zeros:3 --arg n=3".split(
    " ",
  );

/** Packing rebuilds dist/, so it happens in a copy and not under the feet of other tests. */
function copyOfSources(): string {
  const copy = scratchFolder();
  for (const name of readdirSync(projectPath()).filter((name) => !UNTRACKED.test(name))) {
    cpSync(projectPath(name), join(copy, name), { recursive: true });
  }
  return copy;
}

function install(specifier: string, ...flags: string[]): string {
  const folder = scratchFolder(USER_FILES);
  outputOf("npm", ["install", "--prefer-offline", "--no-audit", ...flags, specifier], folder);
  return folder;
}

async function expectEverythingWorks(folder: string) {
  expect(outputOf("npx", "tilec compile add.tk -D BLOCK=64 --emit wgsl".split(" "), folder)).toContain("@compute");
  expect(outputOf("npx", RUN_ADD, folder)).toMatch(/0\S* +2\S* +4/);

  checkTypes(folder);
  expect(outputOf(process.execPath, ["app.js"], folder)).toBe("sum 2,4,6\n");

  if (machineHas.python) {
    const env = pythonEnvironment();
    expect(outputOf("npx", ["tilec", "python", "program.py"], folder, env)).toBe("[0. 2. 4.]\n");
  }

  const url = await startPlayground(join(folder, "node_modules/tilec/bin/tilec.js"));
  expect(await (await fetch(url)).text()).toContain("tilec playground");
  expect((await fetch(`${url}worker.js`)).status).toBe(200);

  symlinkSync(projectPath("node_modules/vite"), join(folder, "node_modules/vite"), "junction");
  await expectViteAppWorks(join(folder, "web"));
}

async function expectViteAppWorks(folder: string) {
  outputOf(process.execPath, ["../node_modules/tilec/bin/tilec.js", "types"], folder);
  checkTypes(folder);
  expect(buildApp(folder)).not.toContain("externalized");
  if (!machineHas.browser) return;

  const page = await openPage();
  for (const start of [serveApp, developApp]) {
    await page.goto(await start(folder));
    await page.waitForFunction("document.title");
    expect(await page.title()).toBe("4,8,12");
    expect(page.workers(), "the one that compiled").toHaveLength(1);
  }
}

test("from the tarball, without the optional webgpu package", async () => {
  const sources = copyOfSources();
  symlinkSync(projectPath("node_modules"), join(sources, "node_modules"), "junction");
  outputOf("npm", ["pack"], sources);
  const tarball = readdirSync(sources).find((name) => name.endsWith(".tgz"));
  const folder = install(join(sources, tarball), "--omit=optional");

  const installed = join(folder, "node_modules/tilec");
  expect(readdirSync(installed).sort()).toEqual([
    "README.md",
    "bin",
    "dist",
    "docs",
    "examples",
    "package.json",
    "python",
  ]);
  const packages = readdirSync(join(folder, "node_modules")).filter((name) => !name.startsWith("."));
  expect(
    packages.filter((name) => !name.startsWith("@")),
    "the build has bundled all others",
  ).toEqual(["tilec"]);
  const files = readdirSync(installed, { recursive: true, encoding: "utf8" }).map((name) => name.replaceAll(sep, "/"));
  expect(files.filter((name) => /^dist.*(?<!\.d)\.ts$|\.map$|\.pyc$|^python\/tests/.test(name))).toEqual([]);

  await expectEverythingWorks(folder);
  expect(outputOf(process.execPath, ["node_modules/tilec/examples/add.mjs"], folder)).toContain("values are right");
  const { status, output } = runProgram("npx", [...RUN_ADD, "--target", "webgpu"], folder);
  expect(output).toContain("npm install webgpu");
  expect(status).toBe(1);
});

test("from a git URL", async () => {
  const sources = copyOfSources();
  const git = (...args) => outputOf("git", ["-c", "user.name=test", "-c", "user.email=", ...args], sources);
  git("init");
  git("add", ".");
  git("commit", "--no-gpg-sign", "--message", "Snapshot");
  const folder = install(`git+${pathToFileURL(sources)}`);

  await expectEverythingWorks(folder);
  if (machineHas.webgpu) expect(outputOf("npx", [...RUN_ADD, "--target", "webgpu"], folder)).toMatch(/0\S* +2\S* +4/);
});
