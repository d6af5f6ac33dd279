// The recipes of examples/custom-op, on the real libraries. Each page computes -gelu(-x), the middle step by tilec.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WEB_RUNTIMES } from "../../scripts/lib/web-runtimes.mjs";
import { appFolder, buildApp, checkTypes, serveApp } from "../support/apps.js";
import { openPage } from "../support/browser.js";
import { projectPath } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf, TILEC } from "../support/programs.js";

const INPUT = [-2, -1, 0, 0.5, 1, 3];
/** x times the normal distribution's tail beyond x. */
const EXPECTED = [-1.9544997, -0.8413447, 0, 0.1542688, 0.1586553, 0.0040497];

/** A protobuf field under 128 bytes, made of text and bytes. */
function field(number, ...parts) {
  const bytes = parts.flatMap((part) => (typeof part === "string" ? [...Buffer.from(part)] : part));
  return [8 * number + 2, bytes.length, ...bytes];
}

/** y = Neg(x) on float32[2, 3], by the field numbers of onnx.proto. */
const typed = (name) => [
  ...field(1, name),
  ...field(2, field(1, [8, 1], field(2, field(1, [8, 2]), field(1, [8, 3])))),
];
const node = field(1, field(1, "x"), field(2, "y"), field(4, "Neg"));
const graph = field(7, node, field(2, "negate"), field(11, typed("x")), field(12, typed("y")));
const MODEL = [8, 9, ...graph, ...field(8, [16, 20])];

const PAGES = {
  "ONNX Runtime Web": `
    import { Tensor } from "onnxruntime-web/webgpu";
    import { applyGelu, createSession, openBeside } from "./onnx-runtime.ts";
    window.result = (async () => {
      const session = await createSession(Uint8Array.of(${MODEL}));
      const device = await openBeside();
      const { y } = await session.run({ x: new Tensor("float32", [${INPUT}], [2, 3]) });
      const middle = await applyGelu(device, y);
      const last = (await session.run({ x: middle })).y;
      const values = [...(await last.getData())];
      middle.dispose();
      return { shape: last.dims, values };
    })();`,
  "TensorFlow.js": `
    import * as tf from "@tensorflow/tfjs-core";
    import { applyGelu, openBeside } from "./tensorflow.ts";
    window.result = (async () => {
      const device = await openBeside();
      // The first is small enough for TensorFlow.js to keep on the CPU. The second is work that it has yet to submit.
      const small = await applyGelu(device, tf.neg(tf.tensor([${INPUT}], [2, 3])));
      const large = await applyGelu(device, tf.neg(tf.tile(tf.tensor([${INPUT}], [2, 3]), [1000, 1])));
      const last = tf.mul(tf.add(small, tf.slice(large, [1998, 0])), -0.5);
      return { shape: last.shape, values: [...(await last.data())] };
    })();`,
};

describe.runIf(machineHas.browser && machineHas.webRuntimes)("a custom op", () => {
  test.each(Object.keys(PAGES))("runs beside %s", { timeout: 300_000 }, async (library) => {
    const files = { "index.html": '<script type="module" src="./page.js"></script>', "page.js": PAGES[library] };
    const folder = appFolder("custom-op", files, join(WEB_RUNTIMES, "node_modules"));
    const flags = "-D BLOCK=256 -D APPROXIMATE=False --emit js -o gelu.js".split(" ");
    outputOf(process.execPath, [TILEC, "compile", projectPath("examples/gelu.tk"), ...flags], folder);
    checkTypes(folder);
    buildApp(folder);
    const page = await openPage({ webgpu: true });
    await page.goto(await serveApp(folder));
    const values = EXPECTED.map((value) => expect.closeTo(value, 5));
    expect(await page.evaluate("result")).toEqual({ shape: [2, 3], values });
  });
});
