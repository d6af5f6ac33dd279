import type { CompiledKernel } from "../../abi/compiled.js";
import type { PrecompiledInstance, PrecompiledKernel, PrecompiledVariant } from "../../abi/precompiled.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments, Grid } from "../api.js";
import type { KernelCache, Obtained } from "../device/cache.js";
import type { Launcher } from "../device/device.js";
import type { Engine, Eventually } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { brokenAssumption, tooManyPrograms } from "../launch/arguments.js";
import type { Call } from "../launch/call.js";
import type { Forms } from "../launch/flatten.js";
import { type GridSize, resolveGrid } from "../launch/grid.js";
import { followsFromKind } from "../launch/kinds.js";
import { RecentLaunches } from "../launch/recent.js";
import { callOf, follow, type Route } from "../launch/route.js";
import { checkFormat, chooseInstance, noCode } from "./instances.js";
import { codeOf, runsOn } from "./variants.js";

/** Launches a kernel that was compiled ahead of time. Arguments of a pattern that it knows go the short way. */
export class PrecompiledLauncher implements Launcher {
  private readonly kernel: PrecompiledKernel;
  private readonly recent: RecentLaunches<Route>;
  private readonly byForms = new Map<string, PrecompiledLauncher>();

  constructor(
    private readonly exported: unknown,
    private readonly device: { readonly engine: Engine<CompiledKernel>; readonly cache: KernelCache },
    private readonly forms?: Forms,
  ) {
    this.kernel = inPresentFormat(exported);
    this.recent = recentLaunchesOf(this.kernel);
  }

  withForms(forms: Forms): Launcher {
    const key = JSON.stringify(forms);
    const launcher = this.byForms.get(key) ?? new PrecompiledLauncher(this.exported, this.device, forms);
    this.byForms.set(key, launcher);
    return launcher;
  }

  callFor(grid: Grid, given: Arguments): Eventually<Call> {
    const route = this.recent.find(given);
    const known = route && follow(route, this.device.cache, grid, given);
    if (known) return known;
    const { name, instances } = this.kernel;
    const instance = chooseInstance(name, instances, { args: given, forms: this.forms });
    const added = additionsTo(given, instance);
    const args = { ...given, ...added };
    const size = resolveGrid(name, grid, args);
    const [variant, pattern] = [this.chooseVariant(instance, size, args), { ...given }];
    return this.load(instance, variant).then(({ cached, executable }) => {
      const found = { cached, added, maxPrograms: variant.maxPrograms, zeroed: instance.zeroed };
      if (variant.facts.every(followsFromKind)) this.recent.add(pattern, found);
      return callOf(found, executable, size, args);
    });
  }

  private chooseVariant(instance: PrecompiledInstance, grid: GridSize, args: Arguments): PrecompiledVariant {
    const { engine } = this.device;
    let problem: string | undefined;
    for (const variant of instance.variants.filter((each) => runsOn(engine, each))) {
      problem =
        brokenAssumption(instance.parameters, variant.facts, args) ?? tooManyPrograms(grid, variant.maxPrograms);
      if (problem === undefined) return variant;
    }
    throw launchError(this.kernel.name, problem ?? noCode(instance, engine.kind));
  }

  private load(instance: PrecompiledInstance, variant: PrecompiledVariant): Promise<Obtained> {
    const { engine, cache } = this.device;
    const about = {
      kernel: this.kernel.name,
      variant: `precompiled variant ${instance.variants.indexOf(variant) + 1}`,
    };
    return cache.obtain(`${instance.fingerprint} ${about.kernel} ${about.variant}`, about, async () => ({
      executable: await engine.load(await codeOf(this.kernel, instance, variant)),
    }));
  }
}

function additionsTo(given: Arguments, { defaults, constexprs }: PrecompiledInstance): Arguments | undefined {
  const entries = [
    ...Object.entries(defaults).filter(([name]) => given[name] === undefined),
    ...Object.entries(constexprs).filter(([name, value]) => given[name] !== value),
  ];
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The very value of an argument matters where it is a constexpr of some instance, or part of an occasion. */
function recentLaunchesOf({ instances }: PrecompiledKernel): RecentLaunches<Route> {
  const occasions = instances.flatMap(({ computed, tunedFor = [] }) => [...(computed?.occasions ?? []), ...tunedFor]);
  const exact = new Set([...instances.map(({ constexprs }) => constexprs), ...occasions].flatMap(Object.keys));
  const names = instances.flatMap(({ parameters }) => parameters.map(({ name }) => name));
  const seesShapes = occasions.some((occasion) => Object.values(occasion).some(Array.isArray));
  return new RecentLaunches(new Set(names.filter((name) => !exact.has(name))), seesShapes);
}

function inPresentFormat(value: unknown): PrecompiledKernel {
  const kernel = value as PrecompiledKernel | undefined;
  if (typeof kernel?.format !== "number") {
    throw new DeviceError(`cannot launch ${describeValue(value)}: it is not a kernel that this device knows`);
  }
  checkFormat(kernel);
  if (kernel.format === 1) return { ...kernel, instances: [value as PrecompiledInstance] };
  if (kernel.instances) return kernel;
  throw launchError(kernel.name, "it is a function of arrays, which device.call runs");
}
