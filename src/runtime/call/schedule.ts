// The launches of one plan on one device. Those whose arguments stay the same from call to call become a graph.
import type { LaunchOperand, Plan } from "../../abi/functions.js";
import { BYTES_PER_ELEMENT } from "../../abi/types.js";
import type { Argument, Arguments, Grid, Launchable, Returned } from "../api.js";
import type { GraphOwner } from "../device/graph.js";
import { DeviceTensor } from "../device/tensor.js";
import { andThen, type Eventually, inTurn, type Replay } from "../engine.js";
import { type Call, replaysOn, runCall } from "../launch/call.js";
import type { PlannedCall } from "./caller.js";
import type { Workspace } from "./workspace.js";

export interface ScheduleOwner extends GraphOwner {
  readonly workspace: Workspace;
  resolve(kernel: Launchable<unknown>, grid: Grid, args: Arguments): Eventually<Call>;
}

export class Schedule {
  readonly plan: Plan;
  private readonly kernels: PlannedCall["kernels"];
  private readonly temporaries: readonly DeviceTensor[];
  /** The arguments of each launch in the latest call that was made, and in the latest that has run. */
  private latest: readonly Arguments[] = [];
  private ran: readonly Arguments[] = [];
  private calls: Call[] = [];
  /** Stands for the first `length` of the calls. */
  private graph: { readonly length: number; readonly replay: Replay } | undefined;
  private isCompiled = false;

  constructor(
    { plan, kernels }: PlannedCall,
    private readonly owner: ScheduleOwner,
  ) {
    this.plan = plan;
    this.kernels = kernels;
    this.temporaries = owner.workspace.lend(plan.temporaries);
  }

  /** Takes the arguments as they are now, and runs when the device's earlier work has. */
  async call(args: Arguments): Promise<Returned> {
    const { owner, plan } = this;
    const { captured, workspace } = owner;
    const results = plan.results.map((type) => workspace.result(type));
    // A captured graph must know the very tensors, and not only their memory, to notice when they are disposed.
    const latest = captured ? [] : this.latest;
    const launches = plan.launches.map(({ operands }, index) => this.bind(operands, args, results, latest[index]));
    this.latest = launches;
    try {
      await owner.queue.run(() => andThen(this.compile(launches), () => this.run(launches, captured)));
    } catch (error) {
      for (const result of results) result.dispose();
      throw error;
    }
    return plan.tuple ? results : results[0];
  }

  /** Gives `before` itself if nothing has changed. */
  private bind(
    operands: Readonly<Record<string, LaunchOperand>>,
    args: Arguments,
    results: readonly DeviceTensor[],
    before: Arguments | undefined,
  ): Arguments {
    let changed: Record<string, Argument | undefined> | undefined;
    for (const name in operands) {
      const operand = operands[name];
      if (before && "temporary" in operand) continue;
      const held =
        "argument" in operand
          ? args[operand.argument]
          : "result" in operand
            ? results[operand.result]
            : this.temporaries[operand.temporary];
      if (before && isAsBefore(held, operand, before[name])) continue;
      changed ??= { ...before };
      changed[name] = held instanceof DeviceTensor ? partOf(held, operand) : held;
    }
    return changed ?? before ?? {};
  }

  /** A driver may compile several kernels at once. */
  private compile(launches: readonly Arguments[]): Eventually<unknown> {
    if (this.isCompiled || this.kernels.length < 2) return undefined;
    this.isCompiled = true;
    const firsts = this.kernels.map((_, number) => this.plan.launches.findIndex(({ kernel }) => kernel === number));
    return Promise.all(firsts.map((index) => this.resolve(index, launches[index])));
  }

  private resolve(index: number, args: Arguments): Eventually<Call> {
    const { kernel, grid } = this.plan.launches[index];
    return this.owner.resolve(this.kernels[kernel], grid, args);
  }

  private run(launches: readonly Arguments[], captured: Call[] | undefined): Eventually<void> {
    const changed = launches.findIndex((args, index) => args !== this.ran[index]);
    const graph = this.graphOf(changed < 0 ? launches.length : changed);
    const first = graph?.length ?? 0;
    this.ran = [];
    const launch = (args: Arguments, offset: number) => (): Eventually<void> =>
      andThen(this.resolve(first + offset, args), (call) => {
        this.calls[first + offset] = call;
        return runCall(call);
      });
    return andThen(inTurn([...(graph ? [graph.replay] : []), ...launches.slice(first).map(launch)]), () => {
      this.ran = launches;
      captured?.push(...this.calls);
    });
  }

  /** A graph for as many as it can of the first launches, which are as they were the last time. */
  private graphOf(steady: number): Schedule["graph"] {
    if (this.graph && this.graph.length > steady) this.graph = undefined;
    if (this.graph || steady < 2) return this.graph;
    const replays = replaysOn(this.owner.engine, this.calls.slice(0, steady));
    this.graph = { length: steady, replay: () => inTurn(replays) };
    return this.graph;
  }
}

function isAsBefore(
  held: Argument | undefined,
  { offset = 0, dtype }: LaunchOperand,
  before: Argument | undefined,
): boolean {
  if (!(held instanceof DeviceTensor && before instanceof DeviceTensor)) return Object.is(held, before);
  return held.allocation === before.allocation && held.offset + offset * BYTES_PER_ELEMENT[dtype] === before.offset;
}

export function partOf(tensor: DeviceTensor, { offset = 0, dtype }: LaunchOperand): DeviceTensor {
  const typed = tensor.dtype === dtype ? tensor : tensor.view(dtype);
  return offset === 0 ? typed : typed.subarray(offset);
}
