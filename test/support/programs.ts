import { spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { projectPath } from "./files.js";

export const TILEC = projectPath("bin", "tilec.js");

export interface Finished {
  readonly status: number | null;
  /** Standard error, then standard output. */
  readonly output: string;
}

const PLAIN = { ...process.env, NO_COLOR: "1" };

export function runProgram(program: string, args: readonly string[], cwd: string, more = {}): Finished {
  // npm and npx are batch files on Windows, which only a shell can start.
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  const words = shell ? args.map((word) => `"${word}"`) : args;
  const env = { ...PLAIN, ...more };
  const options = { cwd, shell, env, encoding: "utf8", timeout: 280_000, maxBuffer: 1 << 26 } as const;
  const { status, stdout, stderr, error } = spawnSync(program, words, options);
  if (error) throw error;
  return { status, output: stderr + stdout };
}

/** The output of a program that must succeed. */
export function outputOf(program: string, args: readonly string[], cwd: string, env = {}): string {
  const { status, output } = runProgram(program, args, cwd, env);
  if (status !== 0) throw new Error(`${[program, ...args].join(" ")} exited with ${status}:\n${output}`);
  return output;
}

/** Writes these files into the current folder, and gives those in which the strictest tsc finds an error. */
export function typeErrorsIn(files: Record<string, string>): string[] {
  for (const [name, text] of Object.entries(files)) writeFileSync(name, text);
  const flags = "--noEmit --strict --noUncheckedIndexedAccess --target es2023 --module nodenext".split(" ");
  const tsc = projectPath("node_modules", "typescript", "bin", "tsc");
  const { output } = runProgram(process.execPath, [tsc, ...flags, ...Object.keys(files)], ".");
  return [...new Set(output.match(/^[\w.]+\.m?ts/gm))];
}

/** Starts `tilec playground` on a free port, until the current test ends, and gives the address that it prints. */
export function startPlayground(tilec = TILEC): Promise<string> {
  const server = spawn(process.execPath, [tilec, "playground", "--port", "0"], { env: PLAIN });
  onTestFinished(() => void server.kill());
  return new Promise((resolve, reject) => {
    server.stdout.once("data", (text) => resolve(String(text).match(/http:\S+/)[0]));
    server.stderr.once("data", (text) => reject(new Error(String(text))));
  });
}
