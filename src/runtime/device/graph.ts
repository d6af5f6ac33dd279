import type { Graph } from "../api.js";
import { type Engine, inTurn, type Replay } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { type Call, replaysOn } from "../launch/call.js";
import { DeviceTensor, type TensorOwner } from "./tensor.js";

/** What a graph needs of its device. */
export interface GraphOwner extends TensorOwner {
  readonly engine: Engine;
  /** The calls of the capture that is open. */
  readonly captured: Call[] | undefined;
}

export class DeviceGraph implements Graph {
  /** Each tensor, with a launch that takes it. */
  private readonly uses = new Map<DeviceTensor, { readonly kernel: string; readonly name: string }>();
  private replays: readonly Replay[] | undefined;

  constructor(
    private readonly owner: GraphOwner,
    private readonly calls: readonly Call[],
  ) {
    for (const { kernel, args } of calls) {
      for (const [name, value] of Object.entries(args)) {
        if (value instanceof DeviceTensor) this.uses.set(value, { kernel, name });
      }
    }
  }

  async run(): Promise<void> {
    const { engine, queue, closed, captured } = this.owner;
    if (closed) throw new DeviceError("the graph's device is closed");
    for (const [tensor, { kernel, name }] of this.uses) {
      if (tensor.disposed) throw launchError(kernel, `the graph's argument '${name}' is a tensor that was disposed`);
    }
    return queue.run(() => {
      this.replays ??= replaysOn(engine, this.calls);
      if (captured) for (const call of this.calls) captured.push(call);
      return inTurn(this.replays);
    });
  }
}
