// What threaded devices give back. Each case has a process of its own, whose memory is all its own doing.
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ADD_SOURCE } from "../jit/support.js";
import { projectPath, scratchFolder } from "../support/files.js";
import { outputOf } from "../support/programs.js";

/** Runs a script in which `busyDevice()` gives a device with a worker at work, and a tensor of 16 MiB. */
function resultOf(script, ...nodeFlags) {
  const main = `
    import { load, openDevice } from "${pathToFileURL(projectPath("dist", "index.js"))}";
    const add = load(${JSON.stringify(ADD_SOURCE)}).kernel();
    const workers = { started: 0, ended: 0 };
    process.on("worker", (worker) => {
      workers.started++;
      worker.once("exit", () => workers.ended++);
    });
    async function busyDevice() {
      const [device, n, before] = [await openDevice("wasm", { threads: 2 }), 2 ** 22, workers.started];
      const x = device.zeros(n);
      while (workers.started === before) {
        await device.launch(add, [n / 1024], { x_ptr: x, y_ptr: x, out_ptr: x, n, BLOCK: 1024 });
        await new Promise(setImmediate);
      }
      return { device, x };
    }
    ${script}`;
  return JSON.parse(outputOf(process.execPath, [...nodeFlags, "main.mjs"], scratchFolder({ "main.mjs": main })));
}

test("closed devices give back their memory and workers, even if they are kept", () => {
  const { growthMiB, workers } = resultOf(`
    const [kept, sizes] = [[], []];
    for (let round = 0; round < 60; round++) {
      const { device, x } = await busyDevice();
      await device.close();
      kept.push(device, x);
      sizes.push(process.memoryUsage.rss() / 2 ** 20);
    }
    console.log(JSON.stringify({ growthMiB: Math.max(...sizes) - sizes[0], workers }));`);
  expect(workers).toEqual({ started: 60, ended: 60 });
  expect(growthMiB).toBeLessThan((60 * 16) / 2);
});

test("dropped devices end their workers in a loop that waits for nothing else", () => {
  const { started, ended } = resultOf(`
    for (let round = 0; round < 60; round++) {
      const [device, n] = [await openDevice("wasm", { threads: 2 }), 2 ** 22];
      const x = device.zeros(n);
      for (let launch = 0; launch < 8; launch++)
        await device.launch(add, [n / 1024], { x_ptr: x, y_ptr: x, out_ptr: x, n, BLOCK: 1024 });
    }
    console.log(JSON.stringify(workers));`);
  expect(ended).toBeGreaterThan(started / 2);
});

test("a device that is dropped ends its worker, and one that only a tensor holds does not", () => {
  const script = `
    const { x } = await busyDevice();
    await busyDevice();
    for (let round = 0; round < 1000 && (round < 10 || workers.ended === 0); round++) {
      gc();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    console.log(JSON.stringify({ ...workers, length: (await x.read()).length }));`;
  expect(resultOf(script, "--expose-gc")).toEqual({ started: 2, ended: 1, length: 2 ** 22 });
});
