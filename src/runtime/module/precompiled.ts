import type { CompiledKernel } from "../../abi/compiled.js";
import {
  PRECOMPILED_FORMAT,
  type PrecompiledInstance,
  type PrecompiledKernel,
  type PrecompiledVariant,
} from "../../abi/precompiled.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments, Grid } from "../api.js";
import type { Cached, KernelCache, Loaded } from "../device/cache.js";
import type { Launcher } from "../device/device.js";
import { DeviceTensor } from "../device/tensor.js";
import type { Engine, Eventually } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { brokenAssumption, tooManyPrograms } from "../launch/arguments.js";
import type { Call } from "../launch/call.js";
import type { Forms } from "../launch/flatten.js";
import { type GridSize, resolveGrid } from "../launch/grid.js";
import { chooseInstance } from "./instances.js";
import { codeOf, runsOn } from "./variants.js";

type Variant = PrecompiledVariant & { cached?: Cached };

/** It has only the variants that the device can run. */
interface Instance extends PrecompiledInstance {
  readonly variants: readonly Variant[];
}

/** Launches a kernel that was compiled ahead of time. */
export class PrecompiledLauncher implements Launcher {
  private readonly kernel: PrecompiledKernel;
  private readonly instances: readonly Instance[];

  constructor(
    kernel: unknown,
    private readonly engine: Engine<CompiledKernel>,
    private readonly cache: KernelCache,
  ) {
    this.kernel = inPresentFormat(kernel);
    this.instances = this.kernel.instances.map((instance) => ({
      ...instance,
      variants: instance.variants.filter((variant) => runsOn(engine, variant)).map((variant) => ({ ...variant })),
    }));
  }

  withForms(forms: Forms): Launcher {
    return { callFor: (grid, args) => this.callFor(grid, args, forms), withForms: (other) => this.withForms(other) };
  }

  callFor(grid: Grid, given: Arguments, forms?: Forms): Eventually<Call> {
    const { name } = this.kernel;
    const instance = chooseInstance(name, this.instances, given, forms);
    const args: Record<string, Arguments[string]> = Object.assign({}, instance.defaults);
    for (const name in given) if (given[name] !== undefined) args[name] = given[name];
    const size = resolveGrid(name, grid, Object.assign(args, instance.constexprs));
    const variant = this.chooseVariant(instance, size, args);
    const zeroed = instance.zeroed?.map((array) => args[array]).filter((value) => value instanceof DeviceTensor);
    const ready = variant.cached && this.cache.reuse(variant.cached);
    if (ready) return { kernel: name, executable: ready, grid: size, args, zeroed };
    const about = { kernel: name, variant: `precompiled variant ${instance.variants.indexOf(variant) + 1}` };
    const load = async (): Promise<Loaded> => ({
      executable: await this.engine.load(await codeOf(this.kernel, instance, variant)),
    });
    return this.cache
      .obtain(`${instance.fingerprint} ${name} ${about.variant}`, about, load)
      .then(({ cached, executable }) => {
        variant.cached = cached;
        return { kernel: name, executable, grid: size, args, zeroed };
      });
  }

  private chooseVariant({ parameters, variants, webgpuRefusal }: Instance, grid: GridSize, args: Arguments): Variant {
    const { kind } = this.engine;
    let problem = kind === "webgpu" ? webgpuRefusal : undefined;
    for (const variant of variants) {
      problem = brokenAssumption(parameters, variant.facts, args) ?? tooManyPrograms(grid, variant.maxPrograms);
      if (problem === undefined) return variant;
    }
    throw launchError(this.kernel.name, problem ?? `it has no code for this ${kind} device`);
  }
}

function inPresentFormat(value: unknown): PrecompiledKernel {
  const kernel = value as PrecompiledKernel | undefined;
  if (typeof kernel?.format !== "number") {
    throw new DeviceError(`cannot launch ${describeValue(value)}: it is not a kernel that this device knows`);
  }
  if (kernel.format === 1) return { ...kernel, instances: [value as PrecompiledInstance] };
  if (kernel.format <= PRECOMPILED_FORMAT) return kernel;
  throw launchError(kernel.name, "a later release of tilec emitted it; use the openDevice of its own module");
}
