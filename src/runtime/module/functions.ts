import { formatArgumentType } from "../../abi/functions.js";
import type { PrecompiledCall, PrecompiledFunction } from "../../abi/precompiled.js";
import { dtypeOf } from "../../abi/types.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments, TargetName } from "../api.js";
import type { PlannedCall, Planner } from "../call/caller.js";
import type { DeviceTensor } from "../device/tensor.js";
import { DeviceError, launchError } from "../errors.js";
import { brokenAssumption } from "../launch/arguments.js";
import type { Forms } from "../launch/flatten.js";
import { checkFormat, chooseInstance, noCode, type Objection } from "./instances.js";

/** Finds the plan of a function of arrays that was compiled ahead of time. */
export class PrecompiledPlanner implements Planner {
  readonly fixed: ReadonlySet<string>;
  private readonly fn: PrecompiledFunction;

  constructor(
    fn: unknown,
    private readonly target: TargetName,
  ) {
    this.fn = fn as PrecompiledFunction;
    if (typeof this.fn?.format !== "number") {
      throw new DeviceError(`cannot call ${describeValue(fn)}: give a function that is under @tilec.jit`);
    }
    checkFormat(this.fn);
    if (!this.fn.calls) throw launchError(this.fn.name, "it is a kernel, which device.launch runs on a grid");
    this.fixed = new Set(this.fn.calls.flatMap(({ constexprs }) => Object.keys(constexprs)));
  }

  planFor(args: Arguments, forms: Forms): PlannedCall {
    const { name, calls } = this.fn;
    const call = chooseInstance(name, calls, { args, forms }, (each) => objectionToArrays(each, args));
    const planned = call.plans.find(({ target }) => target === this.target);
    if (planned) return planned;
    throw launchError(name, noCode(call, this.target));
  }
}

function objectionToArrays({ parameters, facts }: PrecompiledCall, args: Arguments): Objection | undefined {
  for (const { name, type, shape } of parameters.filter(({ shape }) => shape)) {
    const [wanted, given] = [{ dtype: dtypeOf(type), shape }, args[name] as DeviceTensor].map(formatArgumentType);
    if (wanted !== given) return () => `it was compiled for '${name}' of ${wanted}, not ${given}`;
  }
  const overlap = brokenAssumption(parameters, facts, args);
  return overlap === undefined ? undefined : () => overlap;
}
