// Calls of one function of arrays on one device. It is planned once for each set of shapes.
import type { ArgumentType, Plan } from "../../abi/functions.js";
import type { DType } from "../../abi/types.js";
import { isScalar, type Scalar } from "../../abi/values.js";
import type { Arguments, Launchable } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import type { Allocation } from "../engine.js";
import type { Forms } from "../launch/flatten.js";
import { Schedule, type ScheduleOwner } from "./schedule.js";

export interface PlannedCall {
  readonly plan: Plan;
  /** Anything that the device can launch. */
  readonly kernels: readonly Launchable<unknown>[];
}

/** Finds or makes the plan of one function for given arguments: the compiler does, and so can an emitted module. */
export interface Planner {
  /** The scalars whose very values its plans depend on. `planFor` may add to them. */
  readonly fixed: ReadonlySet<string>;
  planFor(args: Arguments, forms: Forms): PlannedCall;
}

const CAPACITY = 64;

export class Caller {
  /** The most recently used last. */
  private readonly schedules = new Map<string, Schedule>();

  constructor(
    private readonly planner: Planner,
    private readonly owner: ScheduleOwner,
  ) {}

  scheduleFor(args: Arguments, forms: Forms): Schedule {
    const { schedules, planner } = this;
    let key = this.keyOf(args, forms);
    let schedule = schedules.get(key);
    schedules.delete(key);
    if (!schedule) {
      schedule = new Schedule(planner.planFor(args, forms), this.owner);
      key = this.keyOf(args, forms);
      if (schedules.size >= CAPACITY) schedules.delete(schedules.keys().next().value as string);
    }
    schedules.set(key, schedule);
    return schedule;
  }

  private keyOf(args: Arguments, { types, composites }: Forms): string {
    const firsts = new Map<Allocation, string>();
    let key = JSON.stringify([types, composites]);
    for (const name in args) {
      const value = args[name];
      if (value instanceof DeviceTensor) {
        key += `|${name}:${value.dtype}[${value.shape}]${firsts.get(value.allocation) ?? ""}`;
        if (!firsts.has(value.allocation)) firsts.set(value.allocation, name);
      } else if (isScalar(value) && !this.planner.fixed.has(name)) key += `|${name}:${pythonTypeOf(value)}`;
      else
        key += `|${name}=${JSON.stringify(value, (_, item) => (typeof item === "bigint" || typeof item === "number" ? `${item}` : item))}`;
    }
    return key;
  }
}

/** A whole number is an int to Python, and any other a float, which has 64 bits. */
function pythonTypeOf(value: Scalar): DType {
  if (typeof value === "boolean") return "i1";
  if (typeof value === "number" && !Number.isSafeInteger(value)) return "fp64";
  return value >= -(2 ** 31) && value < 2 ** 31 ? "i32" : "i64";
}

/** The type of each of these arguments that is a tensor or a number. `float` stands in for Python's. */
export function argumentTypesOf(
  names: readonly string[],
  args: Arguments,
  { types }: Forms,
  float: DType,
): Record<string, ArgumentType> {
  const allocationOf = (name: string): Allocation | undefined => (args[name] as DeviceTensor | undefined)?.allocation;
  const entries = names.flatMap((name): [string, ArgumentType][] => {
    const value = args[name];
    if (value instanceof DeviceTensor) {
      const first = names.find((other) => allocationOf(other) === value.allocation);
      return [[name, { dtype: value.dtype, shape: value.shape, ...(first !== name && { sharesWith: first }) }]];
    }
    if (!isScalar(value)) return [];
    const own = pythonTypeOf(value);
    return [
      [name, Object.hasOwn(types, name) ? { dtype: types[name] } : { dtype: own === "fp64" ? float : own, weak: true }],
    ];
  });
  return Object.fromEntries(entries);
}
