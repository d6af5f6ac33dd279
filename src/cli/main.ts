import { readFileSync } from "node:fs";
import { CommanderError } from "commander";
import { CompileError } from "../ir/diagnostics.js";
import { DeviceError } from "../runtime/errors.js";
import { EXIT, UsageError } from "./exit.js";
import { commitOutputs } from "./outputs.js";
import { PACKAGE_ROOT } from "./package-root.js";
import { createProgram } from "./program.js";
import { type Streams, Terminal } from "./terminal.js";

/** Runs one command line and gives its exit status. */
export async function main(words: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  let status: number = EXIT.success;
  const finish = (outcome: number): void => {
    status = outcome;
  };
  try {
    const { version } = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8"));
    await createProgram(terminal, version, finish).parseAsync(words, { from: "user" });
    await commitOutputs(terminal);
    return status;
  } catch (error) {
    terminal.progress();
    return reportFailure(error, terminal);
  }
}

function reportFailure(error: unknown, terminal: Terminal): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.usage;
  if (error instanceof CompileError) {
    terminal.report(error.diagnostic);
    return error instanceof UsageError ? EXIT.usage : EXIT.failure;
  }
  if (error instanceof DeviceError) {
    terminal.report({ severity: "error", message: error.message });
    return EXIT.failure;
  }
  const message = `tilec itself has failed: ${error instanceof Error ? error.stack : String(error)}`;
  terminal.report({
    severity: "error",
    message,
    help: "this is a bug; please report it, with the kernel and the command",
  });
  return EXIT.internal;
}
