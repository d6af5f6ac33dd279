import { type Eventually, inTurn, type Replay } from "../engine.js";
import { type Call, replaysOf } from "../launch/call.js";
import { cdiv } from "../numbers.js";
import type { Gpu } from "./buffers.js";
import { type Command, encode, subjectOf } from "./commands.js";
import { GpuExecutable } from "./executable.js";
import { USAGE } from "./flags.js";
import { Packer } from "./packing.js";

/** The GPU starts on a long graph when this many commands are encoded. */
const PART_COMMANDS = 128;

type PlainCall = Call & { readonly executable: GpuExecutable };

/** Calls that need nothing of the host between them become one list of commands. */
export function replayOf(gpu: Gpu, calls: readonly Call[]): Replay {
  const replays: Replay[] = [];
  let plain: PlainCall[] = [];
  const endList = (): void => {
    if (plain.length > 0) replays.push(new CommandList(gpu, plain).run);
    plain = [];
  };
  for (const call of calls) {
    if (isPlain(call)) plain.push(call);
    else {
      endList();
      replays.push(...replaysOf(call));
    }
  }
  endList();
  return () => inTurn(replays);
}

function isPlain(call: Call): call is PlainCall {
  return call.executable instanceof GpuExecutable && !call.zeroed?.length;
}

/**
 * Commands whose arguments stay on the GPU. WebGPU submits a command buffer only once, so each run needs new ones.
 * They are encoded while the host waits for the run before, if it does.
 */
class CommandList {
  private readonly parts: Command[][];
  private readonly subject: string;
  private encoded: GPUCommandBuffer[] | undefined;

  constructor(
    private readonly gpu: Gpu,
    calls: readonly PlainCall[],
  ) {
    const commands = gpu.faults.watch("preparing a graph", () => commandsOf(gpu, calls));
    this.subject = subjectOf(commands);
    this.parts = Array.from({ length: cdiv(commands.length, PART_COMMANDS) }, (_, part) =>
      commands.slice(part * PART_COMMANDS, (part + 1) * PART_COMMANDS),
    );
  }

  readonly run = (): Eventually<void> => {
    const { device, faults, stream } = this.gpu;
    const { encoded, parts, subject } = this;
    faults.checkNotLost(subject);
    this.encoded = undefined;
    stream.submit(subject, () => {
      if (encoded) device.queue.submit(encoded);
      else for (const part of parts) device.queue.submit([encode(device, part)]);
    });
    stream.whileWaiting(this.encodeNext);
    return stream.pace();
  };

  private readonly encodeNext = (): void => {
    const { device, faults } = this.gpu;
    // A failure here makes the buffers invalid, and is reported if they are ever submitted.
    this.encoded = faults.capture(() => this.parts.map((part) => encode(device, part))).result;
  };
}

function commandsOf(gpu: Gpu, calls: readonly PlainCall[]): Command[] {
  const { device } = gpu;
  const packer = new Packer(gpu);
  // Packing replaces a buffer that is too small, so a first round brings them all to their final size.
  for (const { executable, args } of calls) executable.place(args, packer);
  const size = calls.reduce((sum, { executable, grid }) => sum + executable.uniformBytes(grid), 0);
  const uniforms = device.createBuffer({ size, usage: USAGE.uniform | USAGE.copyTarget });
  const blocks = new DataView(new ArrayBuffer(size));
  const commands: Command[] = [];
  let used = 0;
  const reserveBlock = (bytes: number): number => {
    used += bytes;
    return used - bytes;
  };
  const sink = { uniforms, blocks, reserveBlock, add: (command: Command) => commands.push(command) };
  for (const { executable, grid, args } of calls) executable.record(grid, args, packer, sink);
  device.queue.writeBuffer(uniforms, 0, blocks.buffer);
  return commands;
}
