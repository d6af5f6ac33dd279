// What a launch from Python takes, copies included, beside Triton's own way to run without a GPU.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { openDevice } from "tilec";
import { findOrInstallPython, findTriton } from "../../scripts/lib/python.mjs";
import { loadKernels, timeLaunch } from "../measure.mjs";

export const title = "A launch from Python";
export const names = ["small_launch", "slice_of_pool", "cross_entropy"];

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const [ROWS, COLUMNS] = [256, 32000];

/** The same launch from JavaScript, on tensors that are already on the device. */
async function crossEntropyAlone() {
  const device = await openDevice("wasm");
  const logits = Float32Array.from({ length: ROWS * COLUMNS }, Math.random);
  const arrays = {
    logits_ptr: device.tensor(logits),
    labels_ptr: device.zeros(ROWS, "i64"),
    losses_ptr: device.zeros(ROWS),
  };
  const ms = await timeLaunch(device, loadKernels("python.tk").kernel(), [ROWS], {
    ...arrays,
    columns: COLUMNS,
    BLOCK: 32768,
  });
  await device.close();
  return ms;
}

export async function measure(name) {
  const python = findOrInstallPython();
  if (!python || !findTriton()) throw new Error("this suite needs Linux, and micromamba to install PyTorch and Triton");
  const env = { ...process.env, PYTHON: python, PYTHONPATH: findTriton() };
  const words = [pathOf("../python_times.py"), name];
  const tilec = [pathOf("../../bin/tilec.js"), "python", "--target", "wasm", ...words];
  const ms = Number(execFileSync(process.execPath, tilec, { env }));
  const baselineMs = Number(execFileSync(python, words, { env: { ...env, TRITON_INTERPRET: "1" } }));
  const rate =
    name === "cross_entropy"
      ? `${(ms / (await crossEntropyAlone())).toFixed(2)}x the kernel`
      : `${(1000 * ms).toFixed(0)} µs`;
  return { ms, rate, baseline: "TRITON_INTERPRET=1", baselineMs };
}
