// Prints and assertions in compiled code: a launch gets a log, which is read and emptied after it.
import {
  describeFailure,
  formatLane,
  indexOfLane,
  printedLines,
  programNumber,
  shortId,
  type Triple,
} from "../backends/interp/index.js";
import { advance, type Unit } from "../driver/lowering.js";
import { runPass } from "../driver/pipeline.js";
import {
  CompileError,
  elementCount,
  elementOf,
  fromBits,
  type Lane,
  type OpOf,
  shapeOf,
  type Type,
  tt,
} from "../ir/index.js";
import { isWide, LOG, LOG_PARAMETER, logMessages, type MessageSite, messageSites } from "../passes/log-messages.js";
import type { RuntimeDevice } from "../runtime/device/device.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import type { Executable } from "../runtime/engine.js";
import type { GridSize } from "../runtime/launch/grid.js";

const WORD_BYTES = 4;

interface Message {
  readonly site: MessageSite;
  readonly program: Triple;
  /** The lanes of each printed value, or the first lane that failed. */
  readonly values: readonly (readonly Lane[])[];
}

/** Changes the unit's module. */
export function withLog(unit: Unit): Unit {
  const { module, parameters, options } = unit;
  if (module.stage !== "ttir") {
    const message = `prints and assertions are compiled from source or ttir, and this is a dump of ${module.stage}`;
    throw new CompileError(message, module.kernel.location, "run it on the interpreter");
  }
  runPass(advance(unit, "ttir"), logMessages, options);
  return { ...unit, parameters: [...parameters, { name: LOG_PARAMETER, type: "*i32" }] };
}

/** One log serves all the kernels of a device, which run one at a time. */
export class MessageLog {
  private tensor: DeviceTensor | undefined;

  constructor(
    private readonly device: RuntimeDevice,
    private readonly print: (line: string) => void = console.log,
  ) {}

  /** Hides the log of code that has one. Its unit is made again only once there is something to tell. */
  attach(executable: Executable, freshUnit: () => Unit): Executable {
    if (executable.parameters.at(-1)?.name !== LOG_PARAMETER) return executable;
    let sites: readonly MessageSite[] | undefined;
    return {
      parameters: executable.parameters.slice(0, -1),
      run: async (grid, args) => {
        this.tensor ??= this.allocate();
        const log = this.tensor;
        try {
          await executable.run(grid, { ...args, [LOG_PARAMETER]: log });
        } finally {
          // A failed assertion is the likely cause of a trap, so its error takes the trap's place.
          const words = await takeWords(log);
          if (words) {
            sites ??= messageSites(advance(freshUnit(), "ttir"));
            this.tell(words, sites, grid);
          }
        }
      },
    };
  }

  /** Not with `zeros`, which a device refuses as soon as it is told to close, even while it has launches to run. */
  private allocate(): DeviceTensor {
    const length = LOG.records + LOG.capacity;
    return new DeviceTensor(this.device, this.device.engine.allocate(length * WORD_BYTES), "i32", [length]);
  }

  /** In the order of the programs and up to the first failure, as the interpreter would. */
  private tell(words: Int32Array, sites: readonly MessageSite[], grid: GridSize): void {
    const messages = [...messagesIn(words, sites)];
    messages.sort((a, b) => programNumber(a.program, grid) - programNumber(b.program, grid));
    for (const { site, program, values } of messages) {
      if (site.is(tt.Assert)) {
        const lane = indexOfLane(Number(values[0][0]), shapeOf(site.named.condition.type));
        throw new CompileError(`${describeFailure(site)} (${formatLane(shortId(program, grid), lane)})`, site.location);
      }
      for (const line of printedLines(site as OpOf<typeof tt.Print>, program, values)) this.print(line);
    }
    if (words[LOG.used] > LOG.capacity) this.print("(the launch printed more than its log holds; the rest is lost)");
    const failed = sites[words[LOG.failed] - 1];
    if (failed?.is(tt.Assert)) throw new CompileError(describeFailure(failed), failed.location);
  }
}

/** Gives what the log holds, if anything, and empties it. */
async function takeWords({ allocation }: DeviceTensor): Promise<Int32Array | undefined> {
  const read = async (count: number): Promise<Int32Array> =>
    new Int32Array((await allocation.read(0, count * WORD_BYTES)).buffer);
  const used = (await read(LOG.records))[LOG.used];
  if (used === 0) return undefined;
  const words = await read(LOG.records + Math.min(used >>> 0, LOG.capacity));
  await allocation.write(0, new Uint8Array(words.byteLength));
  return words;
}

function* messagesIn(words: Int32Array, sites: readonly MessageSite[]): Iterable<Message> {
  let at: number = LOG.records;
  const take = (count: number): Int32Array => {
    at += count;
    return words.subarray(at - count, at);
  };
  const takeLanes = (type: Type): Lane[] => {
    const [count, element] = [elementCount(shapeOf(type)), elementOf(type)];
    const [low, high] = [take(count), isWide(type) ? take(count) : undefined];
    const bits = (lane: number): Lane => (high ? (BigInt(high[lane]) << 32n) | BigInt(low[lane] >>> 0) : low[lane]);
    return Array.from(low, (_, lane) => fromBits(bits(lane), element));
  };
  // The record that did not fit left zeros, which are no site.
  for (let site = sites[words[at] - 1]; site; site = sites[words[at] - 1]) {
    const [, x, y, z] = take(4);
    const values = site.is(tt.Assert) ? [[...take(1)]] : site.operands.map(({ type }) => takeLanes(type));
    yield { site, program: [x, y, z], values };
  }
}
