// Records the launches of models.py, and opens them on a device.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "tilec";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

const FOLDER = process.env.TILEC_LAUNCHES ?? pathOf("../../.cache/launches");
const FORMAT = 1;
/** Relative to a result's size plus that of its neighbours. The two compilers sum in different orders. */
const TOLERANCE = { fp32: 5e-3, fp16: 2e-2, bf16: 2e-2 };

export const MODELS = "llama gpt2 bert neox gemma resnet convnext swin vit mixer mobilenet".split(" ");

const markOf = (model) => join(FOLDER, `${model}.recorded`);

/** Records the models that the folder lacks, all at once. */
export async function record(models) {
  const recordOne = async (model) => {
    console.error(`Recording ${model} in ${FOLDER}.`);
    const words = [pathOf("record.py"), FOLDER, model, pathOf("models.py"), model];
    const child = spawn(process.env.PYTHON ?? "python3", words, { stdio: ["ignore", 2, 2] });
    const [status] = await once(child, "exit");
    if (status !== 0) throw new Error("recording needs a CUDA GPU, and Python with PyTorch, transformers and timm");
    writeFileSync(markOf(model), "");
  };
  await Promise.all(models.filter((model) => !existsSync(markOf(model))).map(recordOne));
}

export function launchesOf(model) {
  const names = readdirSync(FOLDER).filter((name) => name.startsWith(`${model}.`) && !name.endsWith(".recorded"));
  return names
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((name) => {
      const folder = join(FOLDER, name);
      const launch = JSON.parse(readFileSync(join(folder, "launch.json"), "utf8"));
      if (launch.format !== FORMAT) throw new Error(`${folder} is of another format; delete ${FOLDER} to record anew`);
      return { ...launch, name, folder };
    });
}

function scalarOf({ python, constexpr }) {
  if (/^-?\d+$/.test(python)) return Number.isSafeInteger(Number(python)) ? Number(python) : BigInt(python);
  const words = { True: true, False: false, None: null, "float('inf')": Infinity, "float('-inf')": -Infinity };
  return python in words ? words[python] : constexpr ? { python } : Number(python);
}

/** Makes a launch's arrays, runs it once, and compares the results with Triton's. */
export async function openLaunch(device, launch) {
  const { folder, sizes, grid, numWarps } = launch;
  const kernel = load(readFileSync(join(folder, "kernel.py")), { fileName: launch.name }).kernel(launch.kernel);
  const storages = sizes.map((size, index) =>
    device.fromBytes(Buffer.alloc(size, readFileSync(join(folder, `${index}.bin`))), "u8"),
  );
  const wholeOf = ({ storage, dtype }) => storages[storage].view(dtype);
  const args = { num_warps: numWarps };
  for (const [name, arg] of Object.entries(launch.args))
    args[name] = arg.dtype ? wholeOf(arg).subarray(arg.offset) : scalarOf(arg);

  const run = () => device.launch(kernel, grid, args);
  await run();
  for (const [name, samples] of Object.entries(launch.results))
    await checkSamples(wholeOf(launch.args[name]), samples, `${name} of ${launch.name}`);
  const dispose = () => {
    for (const storage of storages) storage.dispose();
  };
  return { run, dispose };
}

async function checkSamples(tensor, samples, subject) {
  for (const [start, texts] of Object.entries(samples)) {
    const expected = texts.map(Number);
    const actual = Array.from(await tensor.subarray(Number(start), Number(start) + texts.length).read(), Number);
    const usual = expected.filter(Number.isFinite).reduce((sum, value) => sum + Math.abs(value), 0) / expected.length;
    const isClose = (value, turn) =>
      Object.is(value, actual[turn]) ||
      Math.abs(value - actual[turn]) / (Math.abs(value) + usual || 1) <= (TOLERANCE[tensor.dtype] ?? 0);
    const wrong = expected.findIndex((value, turn) => !isClose(value, turn));
    if (wrong >= 0)
      throw new Error(`wrong result in ${subject}: ${actual[wrong]}, where Triton has ${expected[wrong]}`);
  }
}
