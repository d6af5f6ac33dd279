import { describe, expect, test } from "vitest";
import { ADD_SOURCE } from "../jit/support.js";
import { buildApp, developApp, installedFolder, serveApp } from "../support/apps.js";
import { openPage } from "../support/browser.js";
import { machineHas } from "../support/machine.js";

const FILES = {
  "package.json": '{ "type": "module" }',
  "vite.config.js": 'import tilec from "tilec/vite";\nexport default { plugins: [tilec()] };',
  "index.html": '<script type="module" src="./main.js"></script>',
  "main.js": `new Worker(new URL("./worker.js", import.meta.url), { type: "module" }).onmessage = ({ data }) => {
    document.title = data;
  };`,
  "worker.js": `
    import * as early from "./add.py?BLOCK=4&signature=x_ptr=*fp32,n=i32";
    import * as late from "./add.py?jit";
    async function double({ add, openDevice }) {
      const device = await openDevice("wasm");
      const x = device.tensor([1, 2]);
      await device.launch(add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 2, BLOCK: 4 });
      return x.read();
    }
    Promise.all([early, late].map(double)).then((results) => postMessage(results.join(" ")));`,
  "add.py": ADD_SOURCE,
};

describe.runIf(machineHas.browser)("a worker imports kernels", () => {
  test.each([
    ["in a build", (folder) => buildApp(folder) && serveApp(folder)],
    ["on the development server", developApp],
  ])("%s", async (_, start) => {
    const page = await openPage();
    await page.goto(await start(installedFolder(FILES)));
    await page.waitForFunction("document.title");
    expect(await page.title()).toBe("2,4 2,4");
  });
});
