// The package's entry point, as a caller without types may use it.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import * as tilec from "../src/index.js";
import { ADD_SOURCE } from "./jit/support.js";
import { filesUnder, projectPath } from "./support/files.js";

const { CompileError, compile, DeviceError, load, openDevice } = tilec;
const add = load(ADD_SOURCE).kernel();
const constexprs = { BLOCK: 4 };

function compileWithResolver(resolveImport) {
  const source = `from helpers import twice\n${ADD_SOURCE.replace("x + y", "twice(x)")}`;
  return compile(load(source, { resolveImport }).kernel(), { constexprs });
}

test("it exports these values, and its types lead to none of the compiler's", () => {
  expect(Object.keys(tilec).sort()).toEqual([
    "CompileError",
    "DeviceError",
    "cdiv",
    "check",
    "compile",
    "load",
    "openDevice",
    "readTensor",
    "readTensors",
  ]);
  const declarations = filesUnder("dist/types", ".d.ts").map((path) => readFileSync(projectPath(path), "utf8"));
  expect(declarations.join("")).not.toMatch(/\bclass \w+ |\/ir\//);
});

test.each([
  ['"kernels/add.tk" is a path', () => load("kernels/add.tk")],
  ['in an object, not "add.tk"', () => load(ADD_SOURCE, "add.tk")],
  ["did you mean 'fileName'?", () => load(ADD_SOURCE, { filename: "add.tk" })],
  ["must be of type string, not a URL", () => load(ADD_SOURCE, { fileName: new URL("file:///add.tk") })],
  ["resolveImport gave a Promise", () => compileWithResolver(async () => undefined)],
  ['resolveImport gave "text"', () => compileWithResolver(() => "text")],
  ["'helpers' cannot be found", () => compileWithResolver(() => null)],
  ['in an object, not "wgsl"', () => compile(add, "wgsl")],
  ["no option 'stage'; its options are emit, ", () => compile(add, { constexprs, stage: "wgsl" })],
  ["did you mean 'numWarps'?", () => compile(add, { constexprs, num_warps: 8 })],
  ["'signature' of compile() must be of type string", () => compile(add, { constexprs, signature: { n: "i32" } })],
  ["must be of type object, not null", () => compile(add, { constexprs, limits: null })],
])("a CompileError says: %s", (message, call) => {
  expect(call).toThrow(message);
  expect(call).toThrow(CompileError);
});

test.each([
  [[{ threads: 2 }], 'takes a target such as "auto" first'],
  [["wasm", 2], "in an object, not 2"],
  [["wasm", { thread: 2 }], "did you mean 'threads'?"],
  [["interp", { cacheSize: 0 }], "'cacheSize' must be a whole number from 1 up"],
  [["webgpu", { device: Promise.resolve() }], "'device' must be a GPUDevice, not a Promise"],
  [["auto", { device: {} }], "'device' must be a GPUDevice, not an Object"],
])("openDevice with %j is refused", async (call, message) => {
  await expect(openDevice(...call)).rejects.toThrow(message);
  await expect(openDevice(...call)).rejects.toThrow(DeviceError);
});

test("an option that is undefined counts as left out", () => {
  expect(compile(add, { constexprs, emit: undefined })).toBe(compile(add, { constexprs }));
});

test("arguments in Triton's order are refused", async () => {
  const device = await openDevice("wasm");
  onTestFinished(() => device.close());
  const x = device.zeros(4);
  await expect(device.launch(add, [1], x, x, x, 4, 4)).rejects.toThrow("give the arguments by name");
});
