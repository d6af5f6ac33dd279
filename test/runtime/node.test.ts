import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { inlineEmbedded } from "../../scripts/embedded.mjs";
import { diskResolver } from "../../src/node/imports.js";
import { projectPath, scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf } from "../support/programs.js";

/** Runs a script that has `open(target)`, in a folder where `webgpu` is not installed unless `withDawn` says so. */
async function runScript(script, { withDawn }) {
  const contents = `
    import { host } from "#host";
    import { RuntimeDevice } from "./src/runtime/device/device.js";
    import { openEngine } from "./src/runtime/device/open.js";
    const open = async (target) => new RuntimeDevice(await openEngine(host, target, {}), {});
    ${script}`;
  const options = { bundle: true, write: false, platform: "node", format: "esm", plugins: [inlineEmbedded] };
  const { outputFiles } = await build({ ...options, stdin: { contents, resolveDir: projectPath() } });
  const dawn = `export * from ${JSON.stringify(new URL("../../node_modules/webgpu/index.js", import.meta.url))};`;
  const installed = {
    "node_modules/webgpu/index.js": dawn,
    "node_modules/webgpu/package.json": '{"type":"module","main":"index.js"}',
  };
  const folder = scratchFolder({ "main.mjs": outputFiles[0].text, ...(withDawn && installed) });
  return outputOf(process.execPath, ["main.mjs"], folder);
}

test("without the webgpu package, auto is wasm, and asking for WebGPU says what to install", async () => {
  const script = 'console.log((await open("auto")).target, await open("webgpu").catch((error) => error.message));';
  expect(await runScript(script, { withDawn: false })).toMatch(/^wasm .*`npm install webgpu`\n$/);
});

test.runIf(machineHas.webgpu)("an open WebGPU device does not keep Node from exiting", async () => {
  const script =
    'globalThis.device = await open("webgpu"); console.log(...await device.tensor([4, 2]).read()); device.zeros(1);';
  expect(await runScript(script, { withDawn: true })).toMatch(/4 2\n$/);
});

describe("imports on disk", () => {
  const files = [
    "lib/pkg/__init__.py",
    "lib/pkg/ops/kernel.py",
    "lib/pkg/ops/near.py",
    "lib/pkg/util.py",
    "extra/far.py",
    "lib/pkg/folder.py/x",
    "stray.py",
  ];

  test.each([
    ["./near.py", "lib/pkg/ops/near.py"],
    ["../util.py", "lib/pkg/util.py"],
    ["near.py", "lib/pkg/ops/near.py"],
    ["pkg/util.py", "lib/pkg/util.py"],
    ["far.py", "extra/far.py"],
    ["./far.py", undefined],
    ["pkg/folder.py", undefined],
    ["stray.py", undefined],
  ])("%s is %s", (path, expected) => {
    const root = scratchFolder(Object.fromEntries(files.map((name) => [name, name])));
    const found = diskResolver([join(root, "extra")])(path, join(root, "lib/pkg/ops/kernel.py"));
    expect(found && String(found.source)).toBe(expected);
  });
});
