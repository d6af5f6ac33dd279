import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ADD_SOURCE } from "../jit/support.js";
import { readProjectFile } from "../support/files.js";
import { TILEC } from "../support/programs.js";
import { addFlags, enterFolder, tilec } from "./support.js";

const COMMANDS = ["compile", "build", "run", "check", "bench", "explain", "list", "opt", "diff", "types", "playground"];

test("--version is the package's", async () => {
  const { version } = JSON.parse(readProjectFile("package.json"));
  expect(await tilec("--version")).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test.each(COMMANDS)("the help has an example of %s, and the manual has each of its flags", async (command) => {
  const { status, stdout } = await tilec(`${command} --help`);
  const [, example] = stdout.split("Example:\n");
  expect([status, example]).toEqual([0, expect.stringContaining(`tilec ${command} `)]);
  expect((await tilec("--help")).stdout).toContain(example);
  for (const [flag] of stdout.matchAll(/--[\w-]+/g)) expect(readProjectFile("docs/cli.md")).toContain(flag);
});

test.each(["compile", "run", "check", "explain", "list"])("the example of %s works", async (command) => {
  enterFolder();
  const [, example] = (await tilec(`${command} --help`)).stdout.split("Example:\n  tilec");
  const target = /run|check/.test(command) ? "--target wasm" : "";
  expect((await tilec(`${example.replace(/['\\]|(?<=,) /g, "")} ${target}`)).status).toBe(0);
});

test.each([
  ["", "Usage: tilec"],
  ["compil add.tk", "Did you mean compile?"],
  ["compile", "missing required argument"],
  ["compile add.tk extra.tk", "too many arguments"],
  ["compile add.tk --emitt wgsl", "Did you mean --emit?"],
  ["compile add.tk --emit ptx", "Allowed choices are array, ttir, views"],
  ["compile add.tk -D BLOCK", "NAME=VALUE"],
  ["compile add.tk -D BLOCK=4 -D BLOCK=8", "BLOCK already has a value"],
  ["compile add.tk --num-warps 3", "power of two"],
  ["run add.tk --grid 1 --threads 0", "from 1 to"],
])("wrong usage exits with 2: %s", async (line, message) => {
  expect(await tilec(line)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a kernel needs a grid", async () => {
  enterFolder();
  const stderr = expect.stringContaining("'--grid <X[,Y[,Z]]>' not specified");
  expect(await tilec("run add.tk")).toMatchObject({ status: 2, stdout: "", stderr });
});

describe("colour", () => {
  test.each([
    [{ isTTY: true }, true],
    [{ isTTY: true, env: { NO_COLOR: "1" } }, false],
    [{ isTTY: false }, false],
    [{ isTTY: false, env: { FORCE_COLOR: "1" } }, true],
  ])("with %j is %s", async (options, coloured) => {
    const { stderr } = await tilec("compile gone.tk", options);
    expect(stderr.includes("\x1b[")).toBe(coloured);
  });
});

test("a closed pipe ends the command quietly", async () => {
  enterFolder();
  const child = spawn(process.execPath, [TILEC, "compile", "add.tk", "--signature", "*fp32,*fp32,*fp32,i32,64"]);
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  expect([status, stderr]).toEqual([0, []]);
});

test("a closed pipe does not turn a failure into a success", async () => {
  enterFolder();
  const flags = `--target wasm --grid n//4 ${addFlags(4, 4)} --save out_ptr=add.tk/out.npy`;
  // The autotuner's progress meets the closed pipe long before the command fails.
  const source = ADD_SOURCE.replace(
    "@triton.jit",
    `@triton.autotune([triton.Config({}, num_warps=2), triton.Config({})], [])\n$&`,
  );
  writeFileSync("add.tk", source);
  const child = spawn(process.execPath, [TILEC, "bench", "add.tk", ...flags.split(" ")]);
  child.stderr.destroy();
  expect(await once(child, "close")).toEqual([1, null]);
});
