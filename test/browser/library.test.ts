// The library's browser bundle and an emitted module, each in a page of its own.
import { describe, expect, onTestFinished, test } from "vitest";
import { serveFolder } from "../../src/cli/static-server.js";
import { compile, load } from "../../src/index.js";
import { openPage } from "../support/browser.js";
import { readProjectFile, scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";

/** Each program waits, for a bounded time, until the other has started. Both succeed only if they run at once. */
const MEET = `
@triton.jit
def meet(flags_ptr, met_ptr, patience):
    me = tl.program_id(0)
    tl.atomic_xchg(flags_ptr + me, 1)
    while (tl.atomic_add(flags_ptr + 1 - me, 0) == 0) & (patience > 0):
        patience -= 1
    tl.store(met_ptr + me, (patience > 0).to(tl.int32))
`;

const THREADS_APP = `
import { load, openDevice } from "./tilec.js";
const meet = load(${JSON.stringify(MEET)}).kernel();
const device = await openDevice("wasm", { threads: 2 });
let met;
// Workers start only once there has been work for them.
for (let attempt = 0; attempt < (crossOriginIsolated ? 200 : 2) && met !== "1,1"; attempt++) {
  const [flags_ptr, met_ptr] = [device.zeros(2, "i32"), device.zeros(2, "i32")];
  await device.launch(meet, [2], { flags_ptr, met_ptr, patience: 20_000_000 });
  met = (await met_ptr.read()).join();
  await new Promise((resolve) => setTimeout(resolve, 20));
}
export default { met, description: device.description };
`;

const MODULE_APP = `
import { add, cdiv, openDevice } from "./add.js";
const results = {};
for (const target of ["wasm", "webgpu", "auto"]) {
  const device = await openDevice(target);
  const [x_ptr, y_ptr, out_ptr] = [device.tensor([1, 2, 3]), device.tensor([10, 20, 30]), device.zeros(4)];
  await device.launch(add, (meta) => [cdiv(3, meta.BLOCK)], { x_ptr, y_ptr, out_ptr, n: 3 });
  results[target] = [device.target, ...(await out_ptr.read())];
}
export default results;
`;

/** The default export of app.js. Without `isolated`, the page comes as from a host that sets no headers. */
async function resultOf(files: Record<string, string>, { isolated = true, webgpu = false } = {}) {
  const server = await serveFolder(scratchFolder({ "index.html": "<title>app</title>", ...files }), 0);
  onTestFinished(() => server.close());
  const page = await openPage({ webgpu });
  if (!isolated) await page.route(server.url, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(server.url);
  return page.evaluate('import("./app.js").then((app) => app.default)');
}

describe.runIf(machineHas.browser)("in a browser", () => {
  const threadsApp = () => ({ "app.js": THREADS_APP, "tilec.js": readProjectFile("dist/browser/index.js") });

  test("an isolated page runs programs on two threads at once", async () => {
    expect(await resultOf(threadsApp())).toEqual({ met: "1,1", description: expect.stringContaining("2 threads") });
  });

  test("any other page runs them on one", async () => {
    const result = await resultOf(threadsApp(), { isolated: false });
    expect(result).toEqual({ met: "0,1", description: expect.stringContaining("1 thread") });
  });

  test("an emitted module runs on both targets, and prefers Wasm to a software adapter", async () => {
    const add = compile(load(readProjectFile("examples/add.tk")).kernel(), { emit: "js", constexprs: { BLOCK: 2 } });
    expect(await resultOf({ "app.js": MODULE_APP, "add.js": add }, { webgpu: true })).toEqual({
      wasm: ["wasm", 11, 22, 33, 0],
      webgpu: ["webgpu", 11, 22, 33, 0],
      auto: ["wasm", 11, 22, 33, 0],
    });
  });
});
