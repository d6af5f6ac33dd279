// The kernels of kernels.tk on one thread, beside PyTorch's native code on the same core.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { workloadsFor } from "../workloads.mjs";
import { timeOnWasm } from "./wasm.mjs";

export { names } from "./wasm.mjs";

export const title = "Speed beside native PyTorch, one thread";

const SCRIPT = fileURLToPath(new URL("../torch_times.py", import.meta.url));

function timeTorch({ kernel, inputShapes, outputShape }) {
  const args = [SCRIPT, JSON.stringify([kernel, inputShapes, outputShape])];
  const { status, stdout, stderr } = spawnSync(process.env.PYTHON ?? "python3", args, { encoding: "utf8" });
  if (status !== 0) throw new Error(`this suite needs Python with PyTorch, as python3 or in $PYTHON\n${stderr ?? ""}`);
  const { version, ms } = JSON.parse(stdout);
  return { baseline: `PyTorch ${version}`, baselineMs: ms };
}

export async function measure(name, { portable }) {
  const torch = timeTorch(workloadsFor("wasm")[name]);
  return { ...(await timeOnWasm(name, { threads: 1, portable })), ...torch };
}
