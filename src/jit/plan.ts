import { candidateConfigs, zeroedByTuning } from "../driver/configs.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import type { Variant } from "../driver/variant.js";
import type { Constexprs } from "../frontend/index.js";
import type { Arguments, Grid } from "../runtime/api.js";
import type { GridSize } from "../runtime/launch/grid.js";
import { withAdded } from "../runtime/launch/route.js";
import { bindLaunch, givenArguments } from "./bind.js";
import { type Reference, type ReferenceValue, referenceFor, referenceUnit, referenceValues } from "./interpreter.js";
import { Memo } from "./memo.js";

/** All that a launch comes to, for a tool that runs the interpreter itself. */
export interface LaunchPlan extends Reference {
  readonly grid: GridSize;
  readonly constexprs: Constexprs;
  /** One for each parameter. An array is the very memory of its tensor. */
  readonly values: readonly ReferenceValue[];
  /** What a device would compile for these arguments; `lowerKernel` takes it. */
  readonly variant: Variant;
}

/** The tensors must be those of an interpreter device. An autotuned kernel takes its first config. */
export function planLaunch(kernel: ConfiguredKernel, grid: Grid, args: Arguments): LaunchPlan {
  const given = givenArguments(kernel, args);
  const config = candidateConfigs(kernel, given).at(0);
  const { variant, added, size } = bindLaunch({ kernel, grid, args, given, memo: new Memo(kernel) }, config);
  const all = withAdded(args, added);
  const reference = referenceFor(kernel.name, referenceUnit(kernel, variant));
  const values = referenceValues(reference, all);
  const zeroed = [...(config?.zeroed ?? []), ...zeroedByTuning(kernel, given)];
  for (const [index, value] of values.entries()) {
    if (value instanceof Uint8Array && zeroed.includes(reference.parameters[index].name)) value.fill(0);
  }
  return { ...reference, grid: size, constexprs: variant.constexprs, values, variant };
}
