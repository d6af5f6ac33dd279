import type { ArgumentFacts } from "../abi/compiled.js";
import { PRECOMPILED_FORMAT, type PrecompiledKernel, type WasmVariant, type WgslVariant } from "../abi/precompiled.js";
import type { WebGpuTarget } from "../abi/target.js";
import type { Arguments, Grid } from "./api.js";
import { brokenAssumption, LAUNCH_OPTIONS, typeMismatch } from "./arguments.js";
import type { Cached, KernelCache } from "./cache.js";
import { andThen, type Engine, type Eventually, type Executable } from "./engine.js";
import { DeviceError, describeValue, launchError } from "./errors.js";
import { resolveGrid } from "./grid.js";
import { WasmEngine } from "./wasm/engine.js";
import { WebGpuEngine } from "./webgpu/engine.js";

interface Variant {
  readonly facts: readonly ArgumentFacts[];
  load(): Eventually<Executable>;
  cached?: Cached;
}

/** Launches a kernel that was compiled ahead of time. */
export class PrecompiledLauncher {
  private readonly kernel: PrecompiledKernel;
  private readonly variants: readonly Variant[];
  private readonly names: ReadonlySet<string>;

  constructor(
    kernel: unknown,
    engine: Engine,
    private readonly cache: KernelCache,
  ) {
    this.kernel = checkFormat(kernel);
    this.variants = variantsFor(this.kernel, engine);
    this.names = new Set([...this.kernel.parameters.map(({ name }) => name), ...LAUNCH_OPTIONS]);
  }

  launch(grid: Grid, given: Arguments): Eventually<void> {
    const { name, fingerprint } = this.kernel;
    const args = this.complete(given);
    const size = resolveGrid(name, grid, args);
    const variant = this.choose(args);
    const ready = variant.cached && this.cache.reuse(variant.cached);
    if (ready) return ready.run(size, args);
    const label = `precompiled variant ${this.variants.indexOf(variant) + 1}`;
    return andThen(this.cache.obtain(fingerprint, name, label, variant.load), (cached) => {
      variant.cached = cached;
      return cached.executable?.run(size, args);
    });
  }

  private complete(given: Arguments): Arguments {
    const { name: kernel, parameters, constexprs, defaults } = this.kernel;
    const args: Record<string, Arguments[string]> = Object.assign({}, defaults, constexprs);
    for (const name in given) {
      const value = given[name];
      if (value === undefined) continue;
      if (this.names.has(name)) args[name] = value;
      else if (!Object.hasOwn(constexprs, name)) throw launchError(kernel, `it has no parameter '${name}'`);
      else if (value !== constexprs[name] && spell(value) !== spell(constexprs[name])) {
        throw launchError(kernel, `it was compiled with ${name} = ${spell(constexprs[name])}, not ${spell(value)}`);
      }
    }
    for (const { name, type } of parameters) {
      const mismatch = typeMismatch(name, type, args[name]);
      if (mismatch) throw launchError(kernel, mismatch);
    }
    return args;
  }

  private choose(args: Arguments): Variant {
    let problem = this.kernel.webgpuRefusal ?? "it has no code that this device can run";
    for (const variant of this.variants) {
      const broken = brokenAssumption(this.kernel.parameters, variant.facts, args);
      if (broken === undefined) return variant;
      problem = broken;
    }
    throw launchError(this.kernel.name, problem);
  }
}

function checkFormat(value: unknown): PrecompiledKernel {
  const kernel = value as PrecompiledKernel | undefined;
  if (typeof kernel?.format !== "number") {
    throw new DeviceError(`cannot launch ${describeValue(value)}: it is not a kernel that this device knows`);
  }
  if (kernel.format <= PRECOMPILED_FORMAT) return kernel;
  throw launchError(kernel.name, "a later release of tilec emitted it; use the openDevice of its own module");
}

function variantsFor(kernel: PrecompiledKernel, engine: Engine): Variant[] {
  const { name, parameters } = kernel;
  if (engine instanceof WasmEngine) {
    const { relaxedSimd, sharedMemory } = engine.target;
    const binaryOf = ({ heads, tail }: WasmVariant): Uint8Array =>
      Uint8Array.from(atob(sharedMemory ? heads.shared : heads.unshared) + atob(tail), (byte) => byte.charCodeAt(0));
    return kernel.wasm
      .filter((variant) => relaxedSimd || !variant.relaxedSimd)
      .map((variant) => ({
        facts: variant.facts,
        load: () => engine.load({ ...variant, target: "wasm", name, parameters, binary: binaryOf(variant) }),
      }));
  }
  if (!(engine instanceof WebGpuEngine)) throw launchError(name, "an emitted kernel runs only on wasm and webgpu");
  return kernel.webgpu
    .filter((variant) => fits(variant, engine.target))
    .map((variant) => ({
      facts: variant.facts,
      load: () => engine.load({ ...variant, target: "webgpu", name, parameters }),
    }));
}

function fits(variant: WgslVariant, target: WebGpuTarget): boolean {
  return (
    variant.needs.every((feature) => target[feature]) &&
    variant.bindings.length <= target.maxBindings &&
    variant.workgroupBytes <= target.maxWorkgroupBytes &&
    variant.workgroupSize <= target.maxThreads
  );
}

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  return (value as { python?: string } | null)?.python ?? describeValue(value);
}
