import type { ArgumentFacts } from "../../abi/compiled.js";
import { PRECOMPILED_FORMAT, type PrecompiledKernel } from "../../abi/precompiled.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments, Grid } from "../api.js";
import type { Cached, KernelCache } from "../device/cache.js";
import type { Engine, Eventually, Executable } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { brokenAssumption, LAUNCH_OPTIONS, typeMismatch } from "../launch/arguments.js";
import type { Call } from "../launch/call.js";
import { resolveGrid } from "../launch/grid.js";
import { loaderFor } from "./variants.js";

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
    this.variants = this.kernel.variants.flatMap((variant) => {
      const load = loaderFor(engine, this.kernel, variant);
      return load ? [{ facts: variant.facts, load }] : [];
    });
    const refusal = engine.kind === "webgpu" ? this.kernel.webgpuRefusal : undefined;
    if (this.variants.length === 0)
      throw launchError(this.kernel.name, refusal ?? `it has no code for this ${engine.kind} device`);
    this.names = new Set([...this.kernel.parameters.map(({ name }) => name), ...LAUNCH_OPTIONS]);
  }

  callFor(grid: Grid, given: Arguments): Eventually<Call> {
    const { name, fingerprint } = this.kernel;
    const args = this.complete(given);
    const size = resolveGrid(name, grid, args);
    const variant = this.choose(args);
    const ready = variant.cached && this.cache.reuse(variant.cached);
    if (ready) return { kernel: name, executable: ready, grid: size, args };
    const label = `precompiled variant ${this.variants.indexOf(variant) + 1}`;
    const load = async () => ({ executable: await variant.load() });
    return this.cache
      .obtain(`${fingerprint} ${name} ${label}`, { kernel: name, variant: label }, load)
      .then((cached) => {
        variant.cached = cached;
        return { kernel: name, executable: cached.executable as Executable, grid: size, args };
      });
  }

  withForms(): this {
    return this;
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
    let problem = "";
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

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  return (value as { python?: string } | null)?.python ?? describeValue(value);
}
