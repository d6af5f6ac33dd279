// A command that fails or is interrupted leaves every output as it was, and nothing else behind.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, openSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { TILEC } from "../support/programs.js";
import { addFlags, enterFolder, readNpy, tilec } from "./support.js";

const LAUNCH = `add.tk --grid 1 --target wasm ${addFlags(4, 4)}`;
const COMPILE = "compile add.tk -D BLOCK=4 --target wasm";
const OLD = { "old.npy": "old", "dumps/add.ttir": "old" };

function everything() {
  const paths = readdirSync(".", { recursive: true }).sort();
  return paths.map((path) => [path, statSync(path).isFile() ? readFileSync(path, "latin1") : ""]);
}

async function expectNoChange(line, message) {
  enterFolder(OLD);
  const before = everything();
  expect(await tilec(line)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  expect(everything()).toEqual(before);
}

test.each(["run", "check", "bench"])(
  "%s saves nothing, and makes no folder, if a later file cannot be made",
  (command) =>
    expectNoChange(
      `${command} ${LAUNCH} --save out_ptr=old.npy --save x_ptr=new/deep/x.npy --save y_ptr=add.tk/y.npy`,
      "cannot write add.tk/y.npy",
    ),
);

test.each(["run", "bench"])("%s saves nothing if its tuning file cannot be written", (command) =>
  expectNoChange(`${command} ${LAUNCH} --save out_ptr=old.npy --tuning add.tk/t.json`, "cannot write add.tk/t.json"),
);

test.each([
  `run ${LAUNCH} --save out_ptr=old.npy --save x_ptr=new/x.npy --save y_ptr=new`,
  `${COMPILE} --dump-dir new/deep -o new`,
])("files that were already moved into place go back: %s", (line) => expectNoChange(line, "it is a folder"));

describe.runIf(existsSync("/dev/full"))("a full disk", () => {
  test("behind one output keeps the others from being written", () =>
    expectNoChange(`${COMPILE} --dump-dir dumps -o /dev/full`, "the disk is full"));

  test("behind standard output does too", () => {
    enterFolder(OLD);
    const before = everything();
    const stdio = ["ignore", openSync("/dev/full", "w"), "ignore"];
    const { status } = spawnSync(process.execPath, [TILEC, ...`${COMPILE} --dump-dir dumps`.split(" ")], { stdio });
    expect([status, everything()]).toEqual([1, before]);
  });
});

describe.skipIf(process.platform === "win32")("on a POSIX system", () => {
  test.each([
    ["SIGINT", `run ${LAUNCH} --save out_ptr=old.npy --save x_ptr=new/x.npy --save y_ptr=pipe`],
    ["SIGTERM", `${COMPILE} --dump-dir new -o pipe`],
    ["SIGHUP", `bench ${LAUNCH} --save out_ptr=old.npy --save x_ptr=pipe --tuning new/tuning.json`],
  ])("%s while the outputs are written leaves nothing", async (signal, line) => {
    enterFolder(OLD);
    // With no reader, it holds the command up when the other outputs are staged.
    execFileSync("mkfifo", ["pipe"]);
    const before = everything();
    const child = spawn(process.execPath, [TILEC, ...line.split(" ")], { stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    await vi.waitUntil(() => existsSync("new"), { timeout: 60_000 });
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
    expect(everything()).toEqual(before);
  });

  test("a link to a file that is yet to be made stays a link, and success leaves only the outputs", async () => {
    enterFolder({ "old.npy": "old" });
    symlinkSync("made.npy", "link.npy");
    await tilec(`run ${LAUNCH} --save out_ptr=link.npy --save x_ptr=old.npy`);
    expect([lstatSync("link.npy").isSymbolicLink(), readNpy("made.npy").values]).toEqual([true, [1, 2, 3, 4]]);
    expect(readdirSync(".").sort()).toEqual(["add.tk", "link.npy", "made.npy", "old.npy"]);
  });
});
