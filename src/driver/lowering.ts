// From a variant of a kernel to its module at any stage, and to its code.
import type { CompiledKernel, Parameter } from "../abi/compiled.js";
import type { Target } from "../abi/target.js";
import { hashText } from "../ir/hash.js";
import {
  formatLocation,
  listModule,
  type Module,
  type ModuleAttrs,
  parametersOf,
  STAGES,
  type Stage,
} from "../ir/index.js";
import { specialize } from "../passes/specialize.js";
import type { ConfiguredKernel } from "./configured.js";
import { type LowerOptions, lower } from "./pipeline.js";
import { parameterNamed } from "./signature.js";
import { TARGETS } from "./targets.js";
import { runTimeNames, type Variant } from "./variant.js";

/** What a front end made of a variant. The code follows from this and the target alone. */
export interface Unit {
  readonly module: Module;
  /** The IR has lost the signs of integers, and may have changed the names. */
  readonly parameters: readonly Omit<Parameter, "written">[];
  readonly options: Omit<LowerOptions, "target">;
}

/** The module has the variant's facts, as far as its stage can still take them. No pass has run on it. */
export function unitOf({ definition }: ConfiguredKernel, variant: Variant): Unit {
  const { facts, promises, numWarps, optimize, verify } = variant;
  const module = definition.lower(variant);
  const parameters = runTimeNames(definition, variant).map((name) => ({
    name,
    type: variant.types[name],
    signless: parameterNamed(definition, name).signless,
  }));
  if (hasTarget(module)) return { module, parameters, options: { optimize, verify } };
  const isFresh = module.stage === "ttir";
  for (const index of module.body.args.keys()) module.annotateParameter(index, { "tilec.sharesWith": undefined });
  specialize(module, isFresh ? facts : facts.map(({ divisibility, sharesWith }) => ({ divisibility, sharesWith })));
  const attrs = { ...(isFresh && promises), numWarps: numWarps ?? module.attrs.numWarps };
  return { module, parameters, options: { attrs, optimize, verify } };
}

/** Tells apart units whose code may differ. `located` is for code that reports places in the source. */
export function digestOf({ module, ...rest }: Unit, located: boolean): string {
  const { text, locations } = listModule(module);
  const places = located ? locations.map((location) => location && formatLocation(location)) : [];
  return hashText(JSON.stringify([rest, places]) + text);
}

/** Takes the unit's module to a stage, in place. */
export function advance({ module, options }: Unit, stage: Stage, target?: Target): Module {
  return lower(module, stage, { ...options, target });
}

export function compileUnit(unit: Unit, target: Target): CompiledKernel {
  return { ...TARGETS[target.kind].emit(advance(unit, "low", target), target), parameters: parametersFor(unit) };
}

/** Which of them are written is known from the `views` stage on. */
export function parametersFor({ module, parameters }: Unit): Parameter[] {
  return parametersOf(module).map(({ written }, index) => ({ ...parameters[index], written }));
}

/** The module or kernel is a dump from `layout` on. */
export function hasTarget({ attrs }: { readonly attrs?: ModuleAttrs }): boolean {
  return STAGES.indexOf(attrs?.stage ?? "ttir") > STAGES.indexOf("views");
}
