// An application pays only for the parts of the library that it uses.
import { join } from "node:path";
import { build as esbuild } from "esbuild";
import { build as vite } from "vite";
import { describe, expect, test } from "vitest";
import { ADD_SOURCE } from "./jit/support.js";
import { installedFolder } from "./support/apps.js";
import { scratchFolder } from "./support/files.js";
import { outputOf } from "./support/programs.js";

const BUNDLERS = {
  async vite(root) {
    const build = { write: false, modulePreload: false, rollupOptions: { input: join(root, "main.js") } };
    return (await vite({ root, configFile: false, logLevel: "silent", build })).output[0].code;
  },
  async esbuild(root) {
    const options = { bundle: true, minify: true, format: "esm", write: false, logLevel: "silent" };
    return (await esbuild({ ...options, entryPoints: [join(root, "main.js")] })).outputFiles[0].text;
  },
};

describe.each(Object.keys(BUNDLERS))("with %s", (bundler) => {
  /** The size of the application's bundle, and what it prints. */
  async function bundle(names, code) {
    const root = installedFolder({ "main.js": `import { ${names} } from "tilec";\n${code}` });
    const text = await BUNDLERS[bundler](root);
    return { size: text.length, output: outputOf(process.execPath, ["app.mjs"], scratchFolder({ "app.mjs": text })) };
  }

  test("cdiv and DeviceError cost next to nothing", async () => {
    const { size, output } = await bundle("cdiv, DeviceError", 'console.log(cdiv(5, 4), new DeviceError("").name);');
    expect(output).toBe("2 DeviceError\n");
    expect(size).toBeLessThan(1000);
  });

  test("reading files does not bring the compiler", async () => {
    const code = "try { readTensors(null, new Uint8Array()); } catch (error) { console.log(error.message); }";
    const { size, output } = await bundle("readTensors", code);
    expect(output).toBe("the file is empty\n");
    expect(size).toBeLessThan(20_000);
  });

  test("the compiler is whole where it is used", async () => {
    const { output } = await bundle(
      "load, openDevice",
      `const device = await openDevice("wasm");
      const x = device.tensor([1, 2]);
      await device.launch(load(${JSON.stringify(ADD_SOURCE)}).kernel(), [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 2, BLOCK: 4 });
      console.log((await x.read()).join());`,
    );
    expect(output).toBe("2,4\n");
  });
});
