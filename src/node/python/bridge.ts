// The Node process behind one Python process. It keeps only caches: every launch brings its memory with it.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { BYTES_PER_ELEMENT } from "../../abi/types.js";
import { type ConfiguredKernel, compile } from "../../driver/index.js";
import { hasMember } from "../../frontend/index.js";
import { type Arguments, CompileError, check, DeviceError, type Tensor } from "../../index.js";
import { type JitDevice, openDevice } from "../../jit/index.js";
import type { Engine } from "../../runtime/engine.js";
import { flatten } from "../../runtime/launch/flatten.js";
import { BufferPool } from "./buffers.js";
import { Channel, ChannelClosed } from "./channel.js";
import { LiveKernel, withoutTags } from "./kernels.js";
import { Mirror } from "./mirror.js";
import { Notes, readNotes } from "./notes.js";
import type { Call, Emit, FailureKind, Greeting, Invocation, Launch, Reply, Request, Written } from "./protocol.js";
import { checkDestination, recordingOf } from "./recording.js";
import { Surveyor } from "./surveyor.js";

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

/** A fault whose class does not tell its kind. */
class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}

class Bridge {
  private readonly kernels = new Map<string, LiveKernel>();
  private readonly surveyor = new Surveyor();
  private readonly notes: Notes | undefined;
  private pool: BufferPool<JitDevice> | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly settings: Greeting["settings"],
  ) {
    this.notes = settings.notes ? new Notes(settings.notes) : undefined;
  }

  async answer(request: Request): Promise<void> {
    if ("define" in request) return void this.kernels.set(request.define, new LiveKernel(request));
    if ("has" in request) return this.reply({ found: hasMember(request.module, request.has) });
    if ("record" in request) return this.reply(await record(request.record, request.notes).catch(failureOf));
    const mirror = new Mirror(request);
    const reply = await this.call(request, mirror).catch(failureOf);
    if ("floats" in request || ("launch" in request && request.launch)) mirror.skipRest(this.channel);
    this.reply(reply);
    // A fault from here on could not be told from the bytes, so it ends the process.
    if ("written" in reply) await mirror.send(reply.written, this.channel);
    mirror.release();
  }

  async close(): Promise<void> {
    await this.pool?.device.close();
  }

  private reply(reply: Reply): void {
    this.channel.send(reply);
  }

  private async call(request: Extract<Request, Call>, mirror: Mirror): Promise<Reply> {
    const live = this.kernels.get(request.kernel) as LiveKernel;
    if ("reach" in request) return { reach: await this.surveyor.reachOf(live.kernel, request.reach, mirror) };
    this.pool ??= new BufferPool(await this.open());
    const args = mirror.arguments(this.pool);
    const { device } = this.pool;
    if ("floats" in request) return this.invoke(device, live, request, args, mirror);
    return "emit" in request
      ? this.emit(device, live, request, args)
      : this.launch(device, live, request, args, mirror);
  }

  private open(): Promise<JitDevice> {
    const { target, threads } = this.settings;
    const onPrint = (print: string): void => {
      this.reply({ print });
      this.channel.flush();
    };
    // The arrays are in the CPU's memory, where a GPU is far away, and only WebAssembly takes every kernel.
    const chosen = target === "auto" ? "wasm" : target;
    return openDevice(chosen, { threads: threads || undefined, persist: true, debug: true, onPrint });
  }

  private async emit(device: JitDevice, live: LiveKernel, { emit }: Emit, args: Arguments): Promise<Reply> {
    const { kernel, variant } = (await device.prepare(live.kernel, [1], args)).compiled;
    return { text: compile(kernel, { emit, variant }) };
  }

  private async launch(
    device: JitDevice,
    live: LiveKernel,
    { launch: grid, occasion, addresses }: Launch,
    args: Arguments,
    mirror: Mirror,
  ): Promise<Written> {
    const prepared = await device.prepare(live.kernel, grid ?? [1], args);
    if (occasion) this.notes?.add(live.definition, prepared.compiled, occasion, (device.engine as Engine).target);
    if (!grid) return { written: [] };
    if (!addresses) live.refuseHostAddresses(prepared.compiled);
    await mirror.receive(this.channel);
    await mirror.expectWrites(prepared.written);
    const warnings = this.settings.check ? await this.check(device, live.kernel, grid, args, mirror) : undefined;
    const run = (): Promise<void> => finished(device, prepared.run());
    await (addresses ? mirror.withAddresses(addresses, run) : run());
    return { written: await mirror.changes(), warnings };
  }

  private async invoke(
    device: JitDevice,
    live: LiveKernel,
    { floats }: Invocation,
    args: Arguments,
    mirror: Mirror,
  ): Promise<Written> {
    const fn = live.takingFloats(floats);
    const plan = device.planOf(fn, args);
    const flat = flatten(fn.name, [], args);
    this.notes?.addCall(live.definition, fn, flat, plan, device.engine);
    await mirror.receive(this.channel);
    await mirror.expectWrites(Object.fromEntries(plan.written.map((name) => [name, flat.args[name] as Tensor])));
    const warnings = this.settings.check ? await this.check(device, fn, [], args, mirror) : undefined;
    mirror.results = [(await finished(device, device.call(fn, args))) ?? []].flat();
    const results = mirror.results.map(({ dtype, shape, length }) => ({
      dtype,
      shape,
      byteLength: length * BYTES_PER_ELEMENT[dtype],
    }));
    return { written: await mirror.changes(), warnings, results, isTuple: plan.tuple };
  }

  /** Gives the warnings. */
  private async check(
    { target }: JitDevice,
    kernel: ConfiguredKernel,
    grid: readonly number[],
    args: Arguments,
    mirror: Mirror,
  ): Promise<string[]> {
    const targets = target === "interp" ? [] : [target];
    const { passed, findings } = await check(kernel, grid, args, { targets, onPrint() {} }).catch((error) => {
      throw error instanceof CompileError ? new Failure("check", error.message) : error;
    });
    // A tensor here runs to the end of its storage, which a view is not meant to fill.
    const texts = findings
      .filter(({ kind }) => kind !== "never-written" || !mirror.writesPart)
      .map(({ text }) => withoutTags(text));
    if (!passed) throw new Failure("check", texts.join("\n"));
    return texts;
  }
}

async function finished<T>(device: JitDevice, running: Promise<T>): Promise<T> {
  try {
    const result = await running;
    await device.synchronize();
    return result;
  } catch (error) {
    // A failed assert has a place in the source, as a fault in the kernel has.
    throw error instanceof CompileError ? new Failure("launch", error.message) : error;
  }
}

async function record(path: string, notes: string | undefined): Promise<Reply> {
  try {
    checkDestination(path);
    mkdirSync(dirname(path), { recursive: true });
    if (notes) writeFileSync(path, recordingOf(readNotes(notes), path));
    return { recorded: path };
  } catch (error) {
    const isUsers = error instanceof CompileError || (error as NodeJS.ErrnoException).syscall;
    throw isUsers ? new Failure("other", (error as Error).message) : error;
  }
}

function failureOf(error: unknown): Reply {
  if (error instanceof ChannelClosed) throw error;
  if (error instanceof Failure || error instanceof CompileError || error instanceof DeviceError) {
    return { error: withoutTags(error.message), kind: kindOf(error) };
  }
  const cause = error instanceof Error ? error.stack : String(error);
  return { error: `tilec itself has failed: ${cause}\n  help: this is a bug; please report it`, kind: "other" };
}

function kindOf(error: Error): FailureKind {
  if (error instanceof Failure) return error.kind;
  if (error instanceof DeviceError) return "launch";
  return error.message.includes("error: static assertion failed") ? "static-assert" : "compile";
}
