import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CompileError } from "../../ir/diagnostics.js";
import { serve } from "../../node/python/bridge.js";
import { runPython } from "../../node/python/interpreter.js";
import { readNotes } from "../../node/python/notes.js";
import { checkDestination, recordingOf } from "../../node/python/recording.js";
import { endWith } from "../../node/python/watchdog.js";
import { EXIT } from "../exit.js";
import { attempt, writeOutputs } from "../files.js";
import { PACKAGE_ROOT } from "../package-root.js";
import type { Terminal } from "../terminal.js";

interface PythonFlags {
  readonly target?: string;
  readonly threads?: number;
  readonly check?: boolean;
  readonly autotune?: boolean;
  readonly record?: string;
}

export async function python(words: readonly string[], flags: PythonFlags, terminal: Terminal): Promise<number> {
  const { env } = terminal.streams;
  const path = flags.record;
  if (path === undefined) return start(words, flags, env);
  attempt("read", path, () => checkDestination(path));
  const notes = mkdtempSync(join(tmpdir(), "tilec-"));
  try {
    const status = await start(words, flags, { ...env, TILEC_RECORDING: resolve(path), TILEC_RECORDING_NOTES: notes });
    const uses = readNotes(notes);
    if (status !== 0 && uses.length === 0) terminal.note(`nothing was launched, so ${path} is left as it was`);
    else writeOutputs([{ path, content: recordingOf(uses, path) }], terminal);
    return status;
  } finally {
    rmSync(notes, { recursive: true, force: true });
  }
}

async function start(words: readonly string[], flags: PythonFlags, env: NodeJS.ProcessEnv): Promise<number> {
  // Windows has no python3, except for a stub that opens its store.
  const python = env.PYTHON || (process.platform === "win32" ? "python" : "python3");
  const settings = {
    TILEC_TARGET: flags.target,
    TILEC_THREADS: flags.threads?.toString(),
    TILEC_CHECK: flags.check ? "1" : undefined,
    TILEC_AUTOTUNE: flags.autotune ? "1" : undefined,
  };
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const bootFolder = fileURLToPath(new URL("python/tilec/boot", PACKAGE_ROOT));
  try {
    return await runPython({ python, words, bootFolder, env: { ...env, ...Object.fromEntries(given) } });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const why = code === "ENOENT" ? "it was not found" : code;
    throw new CompileError(
      `cannot start '${python}': ${why}`,
      undefined,
      "set PYTHON to the path of Python 3.9 or later",
    );
  }
}

/** The process that the Python package starts. */
export async function pythonBridge(flags: { readonly parent: number; readonly replies: number }): Promise<number> {
  endWith(flags.parent);
  await serve(flags.replies);
  return EXIT.success;
}
