import { afterAll, describe, expect } from "vitest";
import type { DType } from "../../src/abi/types.js";
import { compile, type KernelSettings, load } from "../../src/driver/index.js";
import { CompileError } from "../../src/ir/index.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import type { TargetName } from "../../src/runtime/api.js";
import { machineHas } from "../support/machine.js";

/** An array argument. A plain list is an array of fp32. */
export class Typed {
  constructor(
    readonly dtype: DType,
    readonly values: readonly (number | bigint)[],
  ) {}
}

export const ints = (...values: number[]) => new Typed("i32", values);
export const count = (length: number) => Array.from({ length }, (_, i) => i);

/** Text with its common indentation removed. */
export function dedent(text: string): string {
  const lines = text.replace(/^\n/, "").trimEnd().split("\n");
  const margin = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return lines.map((line) => line.slice(margin)).join("\n");
}

/** A kernel `k` whose body starts on line 3, with `module` after it. */
export function kernelText(parameters: string, body: string, module = ""): string {
  return `@triton.jit\ndef k(${parameters}):\n${dedent(body).replace(/^/gm, "    ")}\n\n${dedent(module)}\n`;
}

export function ttirOf(source: string | Uint8Array, settings: KernelSettings = {}): string {
  return compile(
    load(source)
      .kernel("k")
      .with({ verify: true, ...settings }),
    { emit: "ttir" },
  ) as string;
}

/** The error that `action` must throw. */
export function errorOf(action: () => unknown): CompileError {
  let error: unknown;
  try {
    action();
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(CompileError);
  return error as CompileError;
}

/** What `str` gives for an expression in a kernel: the value of a constant, or the type of a tile. */
export function shown(expression: string, { setUp = "", module = "" } = {}): string {
  const body = `${dedent(setUp)}\ntl.static_assert(False, str(${expression}))`;
  const { message } = errorOf(() => ttirOf(kernelText("", body, module))).diagnostic;
  return message.replace("static assertion failed: ", "");
}

export class Runner {
  private device: Promise<JitDevice> | undefined;

  constructor(private readonly target: TargetName) {}

  /** Launches one program of `k`, and gives the arrays afterwards. */
  async launch(source: string, args: Record<string, unknown>, settings: KernelSettings = {}, grid = 1) {
    this.device ??= openDevice(this.target, { threads: 1 });
    const device = await this.device;
    const arrays = Object.entries(args).flatMap(([name, value]) => {
      const array = Array.isArray(value) ? new Typed("fp32", value) : value;
      return array instanceof Typed ? [[name, device.tensor(array.values, array.dtype)]] : [];
    });
    const kernel = load(source).kernel("k");
    await device.launch(kernel.with({ verify: true, ...settings }), [grid], { ...args, ...Object.fromEntries(arrays) });
    const read = await Promise.all(arrays.map(async ([name, tensor]) => [name, [...(await tensor.read())]]));
    for (const [, tensor] of arrays) tensor.dispose();
    return Object.fromEntries(read);
  }

  /** Runs `body` with `args` as its parameters, and gives the array `out`. */
  async out(body: string, args: Record<string, unknown>, module = "") {
    return (await this.launch(kernelText(Object.keys(args).join(", "), body, module), args)).out;
  }

  /** The lanes of the last line of `code`. Each array is loaded whole, as a tile of the same name. */
  async value(code: string, inputs: Record<string, unknown> = {}, { dtype = "fp32" as DType, module = "" } = {}) {
    const lines = dedent(code).split("\n");
    const loads = Object.entries(inputs).flatMap(([name, value]) => {
      const length = value instanceof Typed ? value.values.length : Array.isArray(value) ? value.length : 0;
      return length > 0 ? `${name} = tl.load(${name} + tl.arange(0, ${length}))` : [];
    });
    const stores = ["tl.store(out + tl.arange(0, result.numel), result.ravel())", "tl.store(size, result.numel)"];
    const body = [...loads, ...lines.slice(0, -1), `result = ${lines.at(-1)}`, ...stores].join("\n");
    const args = { ...inputs, out: new Typed(dtype, new Array(1024).fill(0)), size: ints(0) };
    const { out, size } = await this.launch(kernelText(Object.keys(args).join(", "), body, module), args);
    return out.slice(0, size[0]);
  }

  async close() {
    await (await this.device)?.close();
  }
}

export function onEveryTarget(tests: (runner: Runner) => void): void {
  for (const target of ["interp", "wasm", "webgpu"] as const) {
    describe.runIf(target !== "webgpu" || machineHas.webgpu)(target, () => {
      const runner = new Runner(target);
      afterAll(() => runner.close());
      tests(runner);
    });
  }
}

export const closeTo = (values: number[], digits = 4) => values.map((value) => expect.closeTo(value, digits));
