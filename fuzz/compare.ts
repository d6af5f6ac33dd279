import { BYTES_PER_ELEMENT } from "../src/abi/types.js";
import { type ConfiguredKernel, compile, load } from "../src/driver/index.js";
import { type JitDevice, openDevice } from "../src/jit/index.js";
import type { DeviceOptions, Tensor } from "../src/runtime/api.js";
import { decodeElements } from "../src/runtime/device/elements.js";
import { runInNumpy } from "./numpy.js";
import { expectResult, initialBytes, type Memory, parameterTypeIn, resultsOf, type Sample } from "./sample.js";

/** Each way to run a kernel that is compared with the reference. */
const CONFIGURATIONS = {
  interp: ["interp", {}],
  "wasm-strict": ["wasm", { portable: true, threads: 1 }],
  "wasm-relaxed": ["wasm", { threads: 2 }],
  "webgpu-portable": ["webgpu", { portable: true }],
  "webgpu-features": ["webgpu", {}],
} as const satisfies Record<string, readonly [string, DeviceOptions]>;

type OnDevice = keyof typeof CONFIGURATIONS;

/** NumPy runs only functions of arrays. */
export type Configuration = OnDevice | "numpy";

/** `wasm` names both of its configurations. */
export const configurationsOf = (target: string): Configuration[] =>
  ([...Object.keys(CONFIGURATIONS), "numpy"] as Configuration[]).filter((name) => name.startsWith(target));

export const TOLERANCE = { relative: 1e-4, absolute: 1e-5 };

export interface Failure {
  /** `reference` means that the front end, the interpreter or the generator itself is at fault. */
  readonly where: Configuration | "reference";
  /** What must stay the same while the kernel shrinks. */
  readonly kind: string;
  readonly message: string;
}

export interface Outcome {
  readonly ran: readonly Configuration[];
  readonly failures: readonly Failure[];
}

/** Runs kernels in the interpreter on unoptimised `ttir`, and then in the other ways, and compares. */
export class Comparison {
  private readonly devices = new Map<OnDevice, JitDevice>();

  /** With `verify`, the IR is checked after every pass. */
  constructor(private readonly settings: { readonly verify?: boolean } = {}) {}

  async check(sample: Sample, configurations: readonly Configuration[]): Promise<Outcome> {
    let expected: Memory;
    try {
      expected = await this.reference(sample);
    } catch (error) {
      return { ran: [], failures: [thrown("reference", error)] };
    }
    const ran = configurations.filter((name) => suits(name, sample));
    const failures: Failure[] = [];
    for (const where of ran) {
      try {
        const actual = where === "numpy" ? runInNumpy(sample) : await this.runAfterEdit(sample, where);
        const message = difference(sample, expected, actual, where);
        if (message) failures.push({ where, kind: "mismatch", message });
      } catch (error) {
        failures.push(thrown(where, error));
      }
    }
    return { ran, failures };
  }

  reference(sample: Sample): Promise<Memory> {
    return this.run(kernelOf(sample).with({ ...this.settings, optimize: false }), sample, "interp");
  }

  async close(): Promise<void> {
    for (const device of this.devices.values()) await device.close();
  }

  private async runAfterEdit(sample: Sample, where: OnDevice): Promise<Memory> {
    if (sample.edit) await this.run(this.kernelFor(beforeEdit(sample, sample.edit), where), sample, where);
    return this.run(this.kernelFor(sample, where), sample, where);
  }

  /** A launch must find the types of plain whole numbers by itself, which the reference is told. */
  private kernelFor(sample: Sample, configuration: OnDevice): ConfiguredKernel {
    if (sample.aheadOfTime && configuration === "wasm-strict")
      return compiledAhead(kernelOf(sample).with(this.settings));
    const args = Object.fromEntries(Object.entries(sample.args).filter(([, arg]) => typeof arg !== "number"));
    return kernelOf({ ...sample, args }).with(this.settings);
  }

  private async run(kernel: ConfiguredKernel, sample: Sample, configuration: OnDevice): Promise<Memory> {
    const device = await this.device(configuration);
    const tensors: Record<string, Tensor> = Object.fromEntries(
      Object.entries(sample.allocations).map(([name, each]) => [
        name,
        device.fromBytes(initialBytes(name, each), each.dtype),
      ]),
    );
    try {
      const args = Object.entries(sample.args).map(([name, arg]) => {
        if (typeof arg === "number") return [name, arg];
        if ("value" in arg) return [name, arg.value];
        const { guard, length, shape } = sample.allocations[arg.allocation];
        const inside = tensors[arg.allocation].subarray(guard + arg.from, guard + length);
        return [name, shape ? inside.reshape(shape) : inside];
      });
      if (sample.results) {
        const results = (await device.call(kernel, Object.fromEntries(args))) as readonly Tensor[];
        for (const [index, [name, expected]] of Object.entries(resultsOf(sample)).entries()) {
          tensors[name] = results[index];
          expectResult(name, results[index], expected);
        }
      } else await device.launch(kernel, sample.grid, { ...Object.fromEntries(args), num_warps: sample.numWarps });
      const contents = Object.entries(tensors).map(async ([name, tensor]) => [name, await tensor.readBytes()]);
      return Object.fromEntries(await Promise.all(contents));
    } finally {
      for (const tensor of Object.values(tensors)) tensor.dispose();
    }
  }

  private async device(configuration: OnDevice): Promise<JitDevice> {
    const [target, options] = CONFIGURATIONS[configuration];
    const device = this.devices.get(configuration) ?? (await openDevice(target, { ...options, cacheSize: 4 }));
    this.devices.set(configuration, device);
    return device;
  }
}

function suits(configuration: Configuration, sample: Sample): boolean {
  if (configuration === "numpy") return sample.results !== undefined;
  return !configuration.startsWith("webgpu") || suitsWebGpu(sample);
}

/** WebGPU has no fp64, and by default no binding above 128 MiB, into which several arrays may have to go. */
function suitsWebGpu({ source, allocations, results }: Sample): boolean {
  const bytes = Object.values(allocations).reduce(
    (sum, { dtype, length }) => sum + length * BYTES_PER_ELEMENT[dtype],
    0,
  );
  return !/fp64|float64/.test(source + JSON.stringify([allocations, results])) && bytes < 100e6;
}

export function kernelOf(sample: Sample): ConfiguredKernel {
  const signature = Object.entries(sample.args).map(([name, arg]) => `${name}=${parameterTypeIn(sample, arg)}`);
  const kernel = load(sample.source, { fileName: "fuzz.tk" }).kernel("kernel");
  return sample.results ? kernel : kernel.with({ signature: signature.join() });
}

function beforeEdit(sample: Sample, [before, after]: NonNullable<Sample["edit"]>): Sample {
  return { ...sample, source: sample.source.replace(after, before) };
}

function compiledAhead(kernel: ConfiguredKernel): ConfiguredKernel {
  return load(compile(kernel, { emit: "views" }), { fileName: "fuzz.views" })
    .kernel()
    .with({ verify: kernel.settings.verify });
}

function thrown(where: Failure["where"], error: unknown): Failure {
  const { message, stack = message } = error as Error;
  const kind = message
    .split("\n")[0]
    .replace(/^.*?error: /, "")
    .replace(/: .*|[%'<]\S+|\d+/g, "_");
  return { where, kind, message: stack };
}

/** Exact, except for the sign of zero and for inexact math. */
function agree(expected: number | bigint, actual: number | bigint, isApproximate: boolean): boolean {
  if (expected === actual) return true;
  if (!isApproximate) return false;
  return (
    Math.abs(Number(actual) - Number(expected)) <= TOLERANCE.absolute + TOLERANCE.relative * Math.abs(Number(expected))
  );
}

function difference(sample: Sample, expected: Memory, actual: Memory, where: Configuration): string | undefined {
  for (const [name, allocation] of Object.entries({ ...sample.allocations, ...resultsOf(sample) })) {
    if (Buffer.compare(expected[name], actual[name]) === 0) continue;
    const [want, got] = [expected, actual].map((memory) => decodeElements(memory[name].slice(), allocation.dtype));
    const isApproximate =
      allocation.approximate === "on-webgpu" ? where.startsWith("webgpu") : !!allocation.approximate;
    for (let at = 0; at < want.length; at++) {
      if (agree(want[at], got[at], isApproximate)) continue;
      const index = at - allocation.guard;
      const isGuard = index < 0 || index >= allocation.length;
      return `${name}[${index}]${isGuard ? ", a guard," : ""} is ${got[at]}, but should be ${want[at]}`;
    }
  }
  return undefined;
}
