// Starts Python with tilec turned on, and stands in for it until it ends.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { delimiter } from "node:path";
import { setTimeout } from "node:timers/promises";

/** How long a Ctrl-C is given to end the witness. */
const WITNESS_MS = 100;

export interface PythonRun {
  readonly python: string;
  readonly words: readonly string[];
  /** The folder with tilec's `sitecustomize.py`. */
  readonly bootFolder: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Gives Python's exit status, which for a signal is the one that a shell gives. */
export async function runPython({ python, words, bootFolder, env }: PythonRun): Promise<number> {
  // Before 3.13, Python forgets the text of what it does not read from a file.
  const needsPrompt = words.length === 0 || ["-c", "-"].includes(words[0]) || words.join(" ") === "-i";
  const PYTHONPATH = [bootFolder, env.PYTHONPATH].filter(Boolean).join(delimiter);
  const child = spawn(python, needsPrompt ? ["-m", "tilec.prompt", ...words] : words, {
    stdio: "inherit",
    env: { TILEC_NODE: process.execPath, ...env, PYTHONPATH },
  });
  const stopForwarding = forwardSignals(child);
  try {
    const [status, signal] = await once(child, "exit");
    return status ?? 128 + constants.signals[signal as NodeJS.Signals];
  } finally {
    stopForwarding();
  }
}

/**
 * Python must get each Ctrl-C once, as a second would break into its handling of the first. A terminal signals the
 * whole group, and a test runner only this process. An idle witness in the group tells the two apart, by dying.
 */
function forwardSignals(child: ChildProcess): () => void {
  const summon = (): ChildProcess | undefined =>
    process.platform === "win32"
      ? undefined
      : spawn("/bin/sh", ["-c", "read line"], { stdio: ["pipe", "ignore", "ignore"] });
  let witness = summon();
  let isDeciding = false;
  let isOver = false;
  const interrupt = async (): Promise<void> => {
    if (isDeciding || !witness) return;
    isDeciding = true;
    await setTimeout(WITNESS_MS);
    isDeciding = false;
    if (isOver) return;
    if (witness.signalCode === null) child.kill("SIGINT");
    else witness = summon();
  };
  const forward = (signal: NodeJS.Signals): boolean => child.kill(signal);
  process.on("SIGINT", interrupt).on("SIGTERM", forward).on("SIGHUP", forward);
  return () => {
    isOver = true;
    witness?.kill();
    process.off("SIGINT", interrupt).off("SIGTERM", forward).off("SIGHUP", forward);
  };
}
