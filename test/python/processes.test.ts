import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { TILEC } from "../support/programs.js";
import { hasTriton, KERNEL, PROGRAM, pythonEnvironment, tilecPython } from "./support.js";

const run = (program: string, words: string[] = [], env = {}) =>
  tilecPython([...words, "program.py"], scratchFolder({ "program.py": program }), env);

describe.runIf(machineHas.python)("tilec python", () => {
  test("passes the arguments on, and exits as Python does", () => {
    const words = ["--target", "interp", "-c", "import sys; print(sys.argv[1:]); sys.exit(7)", "--check", "-h"];
    expect(tilecPython(words, scratchFolder())).toEqual({ status: 7, output: "['--check', '-h']\n" });
  });

  test("says when Python is missing", () => {
    const { status, output } = run("", [], { PYTHON: "no-such-python" });
    expect(output).toContain("cannot start 'no-such-python'");
    expect(status).toBe(1);
  });

  test("keeps the installation's own sitecustomize, and is not misled by a folder called triton", () => {
    const folder = scratchFolder({
      "program.py": PROGRAM,
      "site/sitecustomize.py": "print('own')",
      "triton/a.txt": "",
    });
    expect(tilecPython(["program.py"], folder, { PYTHONPATH: "site" }).output).toBe("own\n[0. 2. 4.]\n");
  });

  test.each([[["-"]], [["-i"]]])("runs kernels from standard input, with %s", (words) => {
    const env = { ...process.env, ...pythonEnvironment() };
    const { stdout } = spawnSync(process.execPath, [TILEC, "python", ...words], { env, input: PROGRAM });
    expect(String(stdout)).toContain("[0. 2. 4.]");
  });

  test.runIf(hasTriton)("takes over from Triton's interpreter", () => {
    const program = `${KERNEL}\nprint(type(double).__name__, "tt.func" in double[(1,)](np.ones(1), 1, 1).asm["ttir"])`;
    const env = { ...pythonEnvironment({ triton: true }), TRITON_INTERPRET: "1" };
    expect(run(program, [], env).output).toBe("InterpretedFunction True\n");
  });

  test.each(process.platform === "win32" ? ["spawn"] : ["spawn", "fork"])(
    "serves workers that start by %s",
    (method) => {
      const program = `${KERNEL}
if __name__ == "__main__":
    import multiprocessing
    first = doubled(2)
    with multiprocessing.get_context("${method}").Pool(2) as pool:
        print(first, *pool.map(doubled, [3, 4]), doubled(1))`;
      expect(run(program, [], { PYTHONWARNINGS: "ignore" }).output).toBe("[0. 2.] [0. 2. 4.] [0. 2. 4. 6.] [0.]\n");
    },
  );
});

const ENDLESS = `${KERNEL}
import os, time
from tilec import bridge

@triton.jit
def endless(x_ptr):
    while tl.load(x_ptr, volatile=True) == 0:
        pass

endless[(1,)](np.ones(2, np.int32))
try:
    print(os.getpid(), bridge._connection._process.pid, flush=True)
    endless[(1,)](np.zeros(2, np.int32))
except KeyboardInterrupt:
    # A second signal would arrive by now.
    time.sleep(0.5)
    print(doubled(2))
`;

/** Starts the program in a process group of its own, and gives it time to enter its kernel. */
async function startEndless() {
  const options = { cwd: scratchFolder({ "a.py": ENDLESS }), env: { ...process.env, ...pythonEnvironment() } };
  const command = spawn(process.execPath, [TILEC, "python", "a.py"], { ...options, detached: true });
  const ended = once(command, "close");
  onTestFinished(() => void command.kill());
  const lines = createInterface(command.stdout)[Symbol.asyncIterator]();
  const [python, node] = (await lines.next()).value.split(" ").map(Number);
  await new Promise((resolve) => setTimeout(resolve, 300));
  // Node shares standard error with Python, so `ended` waits for it too.
  command.stderr.resume();
  return { command, python, node, lines, ended };
}

describe.runIf(machineHas.python && process.platform !== "win32")("an endless kernel", () => {
  test.each([
    ["the group, as from a terminal", -1],
    ["the command alone", 1],
  ])("stops at a Ctrl-C for %s, and the program goes on", async (_, sign) => {
    const { command, lines, ended } = await startEndless();
    process.kill(sign * command.pid, "SIGINT");
    expect((await lines.next()).value).toBe("[0. 2.]");
    expect(await ended).toEqual([0, null]);
  });

  test("ends when Python is killed", async () => {
    const { python, ended } = await startEndless();
    process.kill(python, "SIGKILL");
    expect(await ended).toEqual([137, null]);
  });

  test("raises when Node is killed", async () => {
    const { command, node, ended } = await startEndless();
    let errors = "";
    command.stderr.on("data", (text) => (errors += text));
    process.kill(node, "SIGKILL");
    expect(await ended).toEqual([1, null]);
    expect(errors).toContain("tilec's Node process was ended by signal 9");
  });
});
