// Where a page compiles, and what it keeps for its next load.
import { join } from "node:path";
import { build as esbuild } from "esbuild";
import { build as vite } from "vite";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveFolder } from "../../src/cli/static-server.js";
import { installedFolder } from "../support/apps.js";
import { openPage } from "../support/browser.js";
import { readProjectFile, scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";

const SOURCE = `
@triton.autotune(configs=[triton.Config({"B": 2}), triton.Config({"B": 4})], key=["n"])
@triton.jit
def fill(out, n, B: tl.constexpr):
    at = tl.arange(0, B)
    tl.store(out + at, at + 1, mask=at < n)
`;

const APP = `
import { CompileError, load, openDevice } from "tilec";

let aside = 0;
globalThis.Worker = class extends Worker {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", ({ data }) => (aside += data.code || data.refusal ? 1 : 0));
  }
};

globalThis.run = async (target = "wasm", dtype = "i32") => {
  const device = await openDevice(target, { persist: true, threads: 1 });
  const out = device.zeros(2, dtype);
  try {
    await device.launch(load(${JSON.stringify(SOURCE)}, { fileName: "fill.tk" }).kernel(), [1], { out, n: 2 });
    return { out: [...(await out.read())], compiled: device.cacheStats().misses, aside };
  } catch (error) {
    return { error: error instanceof CompileError && error.message, aside };
  }
};
`;

const COLD = { out: [1, 2], compiled: 2, aside: 2 };
const WARM = { out: [1, 2], compiled: 0, aside: 0 };

/** Each writes app.js. */
const BUILDS = {
  "no bundler": () => ({
    "app.js": APP.replace('"tilec"', '"./tilec.js"'),
    "tilec.js": readProjectFile("dist/browser/index.js"),
  }),
  async Vite() {
    const root = installedFolder({ "main.js": APP });
    const build = { write: false, modulePreload: false, rollupOptions: { input: join(root, "main.js") } };
    return { "app.js": (await vite({ root, configFile: false, logLevel: "silent", build })).output[0].code };
  },
  async esbuild(more) {
    const options = { bundle: true, minify: true, format: "esm", write: false, logLevel: "silent", ...more };
    return {
      "app.js": (await esbuild({ ...options, entryPoints: [join(installedFolder({ "main.js": APP }), "main.js")] }))
        .outputFiles[0].text,
    };
  },
};

/** `visit` loads the page anew, and gives what its `run` gives. */
async function openApp({ build = "no bundler", options = {}, head = "", webgpu = false } = {}) {
  const html = `${head}<link rel="icon" href="data:,"><script type="module" src="./app.js"></script>`;
  const server = await serveFolder(scratchFolder({ "index.html": html, ...(await BUILDS[build](options)) }), 0);
  onTestFinished(() => server.close());
  const page = await openPage({ webgpu });
  const warnings = [];
  page.on("console", (message) => message.text().startsWith("tilec") && warnings.push(message.text()));
  const visit = async (...args) => {
    await page.goto(server.url);
    return page.evaluate((args) => run(...args), args);
  };
  return { page, visit, warnings, origin: new URL(server.url).origin };
}

/** Runs in the page. `change` is the text of a function from a key and its text to the new pair. */
function rewriteStore(change: string) {
  return new Promise((resolve) => {
    indexedDB.open("tilec").onsuccess = ({ target: { result: database } }) => {
      const transaction = database.transaction("shelf", "readwrite");
      const shelf = transaction.objectStore("shelf");
      const [keys, texts] = [shelf.getAllKeys(), shelf.getAll()];
      texts.onsuccess = () => {
        shelf.clear();
        for (const [index, key] of keys.result.entries()) {
          const [newKey, text] = new Function(`return ${change}`)()(key, texts.result[index]);
          shelf.put(text, newKey);
        }
      };
      transaction.oncomplete = () => resolve(keys.result.map(([release]) => release));
    };
  });
}

describe.runIf(machineHas.browser)("a page", () => {
  test.each(Object.keys(BUILDS))("with %s compiles in a worker, and only on its first load", async (build) => {
    const { visit, warnings } = await openApp({ build });
    expect([await visit(), await visit()]).toEqual([COLD, WARM]);
    expect(warnings).toEqual([]);
  });

  test("does so for WebGPU too, whose refusals keep their place in the source", async () => {
    const { visit } = await openApp({ webgpu: true });
    expect([await visit("webgpu"), await visit("webgpu")]).toEqual([COLD, WARM]);
    const error = expect.stringMatching(/^fill\.tk:6:\d+: error: WebGPU has no 64-bit floats\n.*tl\.store.*help: /s);
    expect(await visit("webgpu", "fp64")).toEqual({ error, aside: 2 });
  });

  test.each([
    ["that forbids workers", { head: `<meta http-equiv="Content-Security-Policy" content="worker-src 'none'">` }],
    ["whose bundler adds helpers", { build: "esbuild", options: { keepNames: true } }],
  ])("%s compiles by itself, and says so once", async (_, app) => {
    const { visit, warnings } = await openApp(app);
    expect(await visit()).toEqual({ ...COLD, aside: 0 });
    expect(warnings).toEqual([expect.stringContaining("compiles on the page's own thread")]);
  });

  test("trusts no entry that is damaged or from another release, and replaces it", async () => {
    const { page, visit } = await openApp();
    await visit();
    for (const change of [
      (key, text) => [key, text.slice(0, -1)],
      (key, text) => [key, text.replace(/\d(?=[^\n]*$)/, (digit) => (digit === "1" ? "2" : "1"))],
      (key, text) => [key, { text }],
      ([, name], text) => [["0", name], text],
      ([, name], text) => [["z", name], text],
    ]) {
      await page.evaluate(rewriteStore, String(change));
      expect([await visit(), await visit()], String(change)).toEqual([COLD, WARM]);
    }
    expect(new Set(await page.evaluate(rewriteStore, "(...entry) => entry")).size).toBe(1);
  });

  test("does without a store that is full, and uses it once there is room", async () => {
    const { page, visit, origin } = await openApp();
    const session = await page.context().newCDPSession(page);
    await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
    expect([await visit(), await visit()]).toEqual([COLD, COLD]);
    await session.send("Storage.overrideQuotaForOrigin", { origin });
    expect([await visit(), await visit()]).toEqual([COLD, WARM]);
  });

  test.each([
    ["is forbidden", "Object.defineProperty(globalThis, 'indexedDB', { get() { throw new DOMException(); } })"],
    ["belongs to another program", "indexedDB.open('tilec', 7)"],
  ])("does without a store that %s", async (_, script) => {
    const { visit } = await openApp({ head: `<script>${script}</script>` });
    expect([await visit(), await visit()]).toEqual([COLD, COLD]);
  });
});
