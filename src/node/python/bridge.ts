// The Node process behind one Python process. It keeps only caches: every launch brings its memory with it.
import { setImmediate } from "node:timers/promises";
import type { ConfiguredKernel } from "../../driver/index.js";
import { hasMember } from "../../frontend/index.js";
import { CompileError, type Device, DeviceError, openDevice } from "../../index.js";
import type { JitDevice } from "../../jit/index.js";
import { BufferPool } from "./buffers.js";
import { Channel, ChannelClosed } from "./channel.js";
import { LiveKernel, withoutTags } from "./kernels.js";
import { Mirror } from "./mirror.js";
import type { Call, FailureKind, Greeting, Reply, Request, Stretch } from "./protocol.js";

/** Answers the requests on standard input, until it ends. */
export async function serve(replies: number): Promise<void> {
  const channel = new Channel(0, replies);
  let bridge: Bridge | undefined;
  try {
    bridge = new Bridge(channel, (channel.receive() as Greeting).settings);
    for (;;) {
      await bridge.answer(channel.receive() as Request);
      channel.flush();
      // Workers and the GPU report through the event loop, which gets its turn while Python is busy.
      await setImmediate();
    }
  } catch (error) {
    if (!(error instanceof ChannelClosed)) throw error;
  } finally {
    await bridge?.close();
  }
}

interface Workplace {
  readonly device: Device;
  readonly pool: BufferPool;
}

class Bridge {
  private readonly kernels = new Map<string, LiveKernel>();
  private workplace: Workplace | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly settings: Greeting["settings"],
  ) {}

  async answer(request: Request): Promise<void> {
    if ("define" in request) this.kernels.set(request.define, new LiveKernel(request));
    else if ("has" in request) this.reply({ found: hasMember(request.module, request.has) });
    else await this.call(request);
  }

  async close(): Promise<void> {
    await this.workplace?.device.close();
  }

  private reply(reply: Reply): void {
    this.channel.send(reply);
  }

  private async call(request: Extract<Request, Call>): Promise<void> {
    const grid = "launch" in request ? request.launch : null;
    const mirror = new Mirror(request);
    let stretches: Stretch[];
    try {
      this.workplace ??= await this.open();
      const { device, pool } = this.workplace;
      const args = mirror.arguments(pool);
      if (grid) await mirror.receive(this.channel);
      const { kernel } = this.kernels.get(request.kernel) as LiveKernel;
      const prepared = await (device as JitDevice).prepare(kernel as ConfiguredKernel, grid ?? [1], args);
      const written = prepared.parameters.filter(({ written }) => written).map(({ name }) => [name, args[name]]);
      stretches = grid ? mirror.stretchesOf(Object.fromEntries(written)) : [];
      if (grid) await prepared.run();
      await device.synchronize();
      this.reply({ written: stretches });
    } catch (error) {
      if (error instanceof ChannelClosed) throw error;
      if (grid) mirror.skipRest(this.channel);
      this.reply(failureOf(error));
      stretches = [];
    }
    // A fault from here on cannot be told from the bytes, so it ends the process.
    await mirror.send(stretches, this.channel);
    mirror.release();
  }

  private async open(): Promise<Workplace> {
    const { target, threads } = this.settings;
    const device = await openDevice(target, { threads: threads || undefined });
    return { device, pool: new BufferPool(device) };
  }
}

function failureOf(error: unknown): { error: string; kind: FailureKind } {
  if (error instanceof CompileError) {
    return {
      error: withoutTags(error.message),
      kind: error.message.includes("static assertion failed") ? "static-assert" : "compile",
    };
  }
  if (error instanceof DeviceError) return { error: withoutTags(error.message), kind: "launch" };
  const cause = error instanceof Error ? error.stack : String(error);
  return { error: `tilec itself has failed: ${cause}\n  help: this is a bug; please report it`, kind: "internal" };
}
