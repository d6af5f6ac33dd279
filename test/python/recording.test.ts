import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf, runProgram, TILEC } from "../support/programs.js";
import { hasTriton, PROGRAM, pythonEnvironment, tilecPython } from "./support.js";

const HEAD = "import os\nimport triton\nimport triton.language as tl\n";

const FILES = {
  "src/lib/__init__.py": "",
  "src/lib/ops.py": `${HEAD}
OFFSET = tl.constexpr(1)
SCALE = tl.constexpr(int(os.environ.get("SCALE", "1")))

@triton.jit
def negated(x):
    return -x

@triton.autotune([triton.Config({"BLOCK": 8}), triton.Config({"BLOCK": 16})], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % 2 == 0})
@triton.jit
def fill(x_ptr, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(x_ptr + i, i * SCALE + OFFSET + (100 if EVEN else 0), i < n)
`,
  "tests/program.py": `${HEAD}
import multiprocessing
import numpy as np
from lib.ops import fill, negated

@triton.jit
def apply(x_ptr, F: tl.constexpr):
    tl.store(x_ptr, F(tl.load(x_ptr)))

def make(helper):
    @triton.jit
    def closed(x_ptr):
        tl.store(x_ptr, helper(tl.load(x_ptr)))
    return closed

x = np.zeros(8, np.float32)
if __name__ == "__main__":
    fill[(1,)](x, 3)
    apply[(1,)](x, negated)
    make(negated)[(1,)](x)
    worker = multiprocessing.get_context("spawn").Process(target=exec, args=("from program import *; fill[(1,)](x, 6)",))
    worker.start()
    worker.join()
`,
};

function record(triton = false) {
  const folder = scratchFolder(FILES);
  const { PYTHONPATH } = pythonEnvironment({ triton });
  const env = { PYTHONPATH: ["src", PYTHONPATH].filter(Boolean).join(delimiter), SCALE: "10" };
  expect(tilecPython(["--record", "ci/used.json", "tests/program.py"], folder, env)).toEqual({ status: 0, output: "" });
  return { folder, text: readFileSync(join(folder, "ci/used.json"), "utf8") };
}

describe.runIf(machineHas.python)("tilec python --record", () => {
  test("names the files, with what only the program knew", async () => {
    const { folder, text } = record();
    const fill = { file: "../src/lib/ops.py", tuned: ["BLOCK"], derived: ["EVEN"] };
    const { variants } = JSON.parse(text);
    expect(variants).toMatchObject([
      { ...fill, derivedFrom: [{ n: "3" }] },
      { ...fill, derivedFrom: [{ n: "6" }] },
      { file: "../tests/program.py", kernel: "apply", include: ["../src"] },
      { kernel: "closed" },
    ]);
    expect(variants[0].constexprs).toEqual({ BLOCK: "8", EVEN: "False", SCALE: "10" });
    expect(variants.map(({ sources }) => sources !== undefined)).toEqual([false, false, false, true]);
    expect(text).not.toContain(folder);
    if (hasTriton) expect(record(true).text).toBe(text);

    const tilec = (...words) => outputOf(process.execPath, [TILEC, ...words], folder);
    tilec("build", "ci/used.json", "--dump-dir", "before");
    writeFileSync(join(folder, "src/lib/ops.py"), FILES["src/lib/ops.py"].replace("constexpr(1)", "constexpr(2)"));
    tilec("build", "ci/used.json", "--dump-dir", "after", "--emit", "js", "-o", "kernels.mjs");
    const { output } = runProgram(process.execPath, [TILEC, "diff", "before", "after", "--summary"], folder);
    expect(output.match(/\bsame\b/g), output).toHaveLength(2);

    const module = await import(pathToFileURL(join(folder, "kernels.mjs")).href);
    const device = await module.openDevice("wasm");
    const x_ptr = device.zeros(3);
    await device.launch(module.fill, [1], { x_ptr, n: 3 });
    await device.launch(module.closed, [1], { x_ptr });
    expect([...(await x_ptr.read())]).toEqual([-2, 12, 22]);
    await device.close();
  });

  test("has the calls of a function of arrays, with their shapes", async () => {
    const program = `import numpy as np\nimport tilec\n@tilec.jit\ndef scaled(x, a):\n    return x * a
for n in (2, 3, 2):\n    scaled(np.ones(n, np.float32), 2.0)\n`;
    const folder = scratchFolder({ "program.py": program });
    expect(tilecPython(["--record", "used.json", "program.py"], folder)).toEqual({ status: 0, output: "" });
    const { variants } = JSON.parse(readFileSync(join(folder, "used.json"), "utf8"));
    expect(variants).toMatchObject(
      [2, 3].map((n) => ({ file: "program.py", types: { a: "fp64" }, shapes: { x: [n] } })),
    );
    writeFileSync(join(folder, "program.py"), program.replace("x * a", "x + a"));
    outputOf(
      process.execPath,
      [TILEC, "build", "used.json", "--emit", "js", "-o", "f.mjs", "--target", "wasm"],
      folder,
    );
    const module = await import(pathToFileURL(join(folder, "f.mjs")).href);
    const device = await module.openDevice("wasm", { threads: 1 });
    expect([...(await (await device.call(module.scaled, { x: device.zeros(3), a: 0.5 })).read())]).toEqual([
      0.5, 0.5, 0.5,
    ]);
  });

  test("keeps the text of a kernel that no file holds", () => {
    const folder = scratchFolder();
    tilecPython(["--record", "used.json", "-c", PROGRAM], folder);
    expect(outputOf(process.execPath, [TILEC, "build", "used.json"], folder)).toContain("1 variant");
  });

  test("replaces no other file, and no recording with that of a program that could not start", () => {
    const files = { "program.py": PROGRAM, "used.json": '{"format": "tilec-recording"}' };
    const folder = scratchFolder(files);
    expect(tilecPython(["--record", "program.py"], folder).output).toContain("would replace program.py");
    expect(tilecPython(["--record", "used.json", "missing.py"], folder).status).toBe(2);
    for (const [name, text] of Object.entries(files)) expect(readFileSync(join(folder, name), "utf8")).toBe(text);
  });
});

test.runIf(machineHas.python)("a second run compiles nothing", () => {
  const [folder, TILEC_CACHE_DIR] = [scratchFolder({ "program.py": PROGRAM }), scratchFolder()];
  const stored = () => {
    expect(tilecPython(["program.py"], folder, { TILEC_CACHE_DIR }).output).toBe("[0. 2. 4.]\n");
    const names = readdirSync(TILEC_CACHE_DIR, { recursive: true, encoding: "utf8" });
    return names.map((name) => [name, statSync(join(TILEC_CACHE_DIR, name)).ino]);
  };
  const first = stored();
  expect(first).not.toEqual([]);
  expect(stored()).toEqual(first);
});
