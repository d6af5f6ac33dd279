// Reads the cases of fixtures/conformance and runs them in process, with the verifier on after every pass.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dtypeOf, type ParameterType } from "../../src/abi/types.js";
import { type ConfiguredKernel, compile, load } from "../../src/driver/index.js";
import { parseConstant } from "../../src/frontend/index.js";
import type { Stage } from "../../src/ir/index.js";
import { type JitDevice, openDevice, toPythonArguments } from "../../src/jit/index.js";
import type { DeviceOptions, TargetName, Tensor } from "../../src/runtime/api.js";
import { decodeNpy } from "./arrays.js";
import { filesUnder, projectPath, readProjectFile } from "./files.js";

interface CaseArgument {
  readonly type: ParameterType;
  /** A scalar as text, since a 64-bit integer does not survive JSON.parse. */
  readonly value?: string;
  readonly file?: string;
  readonly alias?: string;
  readonly expect?: string;
}

export interface ConformanceCase {
  readonly name: string;
  readonly kernel: string;
  readonly grid: readonly number[];
  readonly args: Readonly<Record<string, CaseArgument>>;
  readonly constexprs: Readonly<Record<string, string>>;
  readonly rtol: number;
  readonly atol: number;
  readonly refusedOn?: Readonly<Partial<Record<TargetName, string>>>;
}

const FOLDER = "fixtures/conformance";

export const CASES: readonly ConformanceCase[] = filesUnder(FOLDER, "case.json").map((path) => ({
  name: path.split("/").at(-2),
  ...JSON.parse(readProjectFile(path).replace(/("value":\s*)([^\s",}]+)/g, '$1"$2"')),
}));

/** The case's kernel, with its types and constexprs fixed. */
export function kernelOf({ name, kernel, args, constexprs }: ConformanceCase): ConfiguredKernel {
  const signature = Object.entries(args).map(([parameter, { type }]) => `${parameter}=${type}`);
  const constants = Object.entries(constexprs).map(([constexpr, text]) => [constexpr, parseConstant(text, constexpr)]);
  return load(readProjectFile(FOLDER, name, "kernel.tk"), { fileName: `${name}.tk` })
    .kernel(kernel)
    .with({ signature: signature.join(","), constexprs: Object.fromEntries(constants), verify: true });
}

/** The same for compiling ahead of time, when heuristics have no arguments to look at. */
export function fixedKernelOf(testCase: ConformanceCase): ConfiguredKernel {
  const kernel = kernelOf(testCase);
  const scalars = Object.entries(testCase.args).filter(([, { value }]) => value !== undefined);
  const values = Object.fromEntries(scalars.map(([name, { value, type }]) => [name, scalarOf(value, type)]));
  return kernel.with({
    constexprs: kernel.definition.complete({ ...toPythonArguments(values), ...kernel.constexprs }),
  });
}

/** The case's kernel as it is read back from the text of a stage. */
export function fromDump(stage: Stage): (testCase: ConformanceCase) => ConfiguredKernel {
  return (testCase) => load(compile(fixedKernelOf(testCase), { emit: stage })).kernel();
}

/** Adds a test of each case on a device of this kind. */
export function testCases(target: TargetName, options: DeviceOptions, kernelFor = kernelOf): void {
  let device: JitDevice;
  beforeAll(async () => {
    device = await openDevice(target, options);
  });
  afterAll(() => device?.close());

  for (const testCase of CASES) {
    test(testCase.name, async () => {
      const outcome = expectConforms(device, testCase, kernelFor(testCase));
      const refusal = testCase.refusedOn?.[target];
      await (refusal ? expect(outcome).rejects.toThrow(refusal) : outcome);
    });
  }
}

async function expectConforms(device: JitDevice, testCase: ConformanceCase, kernel: ConfiguredKernel): Promise<void> {
  const made: Tensor[] = [];
  const upload = (file: string, type: ParameterType): Tensor => {
    const { bytes } = decodeNpy(readFileSync(projectPath(FOLDER, testCase.name, file)), file);
    made.push(device.fromBytes(bytes, dtypeOf(type)));
    return made.at(-1);
  };
  const entries = Object.entries(testCase.args);
  const args = {};
  for (const [name, { type, file, value, alias }] of entries) {
    if (!alias) args[name] = file ? upload(file, type) : scalarOf(value, type);
  }
  for (const [name, { alias }] of entries) if (alias) args[name] = args[alias];

  await device.launch(kernel, testCase.grid, args);
  for (const [name, { type, expect: file }] of entries.filter(([, arg]) => arg.expect)) {
    const [got, wanted] = [await args[name].read(), await upload(file, type).read()];
    expect(mismatches(got, wanted, testCase), name).toBeUndefined();
  }
  for (const tensor of made) tensor.dispose();
}

function scalarOf(text: string, type: ParameterType): number | bigint | boolean {
  if (type === "i1") return text === "true";
  return /^[iu]64$/.test(type) ? BigInt(text) : Number(text);
}

function mismatches(got, wanted, { rtol, atol }: ConformanceCase): string | undefined {
  const floating = wanted instanceof Float32Array || wanted instanceof Float64Array;
  const agree = (a, b) =>
    floating && Number.isFinite(b) ? Math.abs(a - b) <= atol + rtol * Math.abs(b) : Object.is(a, b);
  const wrong = [...wanted.keys()].filter((i) => !agree(got[i], wanted[i]));
  if (wrong.length === 0) return undefined;
  const firstFew = wrong.slice(0, 4).map((i) => `[${i}] is ${got[i]}, not ${wanted[i]}`);
  return `${wrong.length} of ${wanted.length} differ: ${firstFew.join("; ")}`;
}
