/**
 * Makes prints and assertions write records to a log, a new last parameter, which the host reads after the launch.
 *   before:  tt.print "x" : %x
 *   after:   %at = tt.atomic_rmw add, %log, size; scf.if (it fits) { tt.store the site, the program and %x at %at }
 * A failed assertion does not end its program.
 */
import {
  arith,
  Builder,
  definePass,
  elementCount,
  elementOf,
  i32,
  i64,
  intType,
  type Module,
  type Op,
  type OpOf,
  pointerType,
  scf,
  shapeOf,
  type Type,
  tensorType,
  tt,
  type Value,
} from "../ir/index.js";

/** No name in Python has a dot. */
export const LOG_PARAMETER = "tilec.log";

/**
 * Indices in the log, an array of i32 that starts as zeros. A record is a site, counted from 1 in the order of
 * `messageSites`, the program's three ids, and then the first failed lane or each printed value.
 */
export const LOG = {
  /** The words that records take. It is above `capacity` if some did not fit. */
  used: 0,
  /** The site of some assertion that failed, whether or not its record fitted. */
  failed: 1,
  records: 4,
  capacity: 2 ** 20,
} as const;

export type MessageSite = OpOf<typeof tt.Assert> | OpOf<typeof tt.Print>;

const isMessage = (op: Op): op is MessageSite => op.is(tt.Assert) || op.is(tt.Print);

export function hasMessages({ functions }: Module): boolean {
  return functions.walk().some(isMessage);
}

/** The function that combines a reduction or a scan cannot store, so those inside one are left out. */
export function messageSites({ body }: Module): MessageSite[] {
  const canStore = ({ parent }: Op): boolean =>
    !parent ||
    parent.is(tt.Func) ||
    ([scf.If, scf.For, scf.While].some((def) => parent.def === def) && canStore(parent));
  return body.walk().filter((op): op is MessageSite => isMessage(op) && canStore(op));
}

/** A value is logged as the low words of all its lanes and then, if it is wide, the high words. */
export function isWide(type: Type): boolean {
  const element = elementOf(type);
  return element.kind === "pointer" || element.bits === 64;
}

export const logMessages = definePass("log-messages", "Makes tt.print and tt.assert write to a log.", (module) => {
  const sites = messageSites(module);
  if (sites.length === 0) return;
  const { kernel, body } = module;
  const log = body.addArgument(pointerType(i32), "log");
  kernel.attrs = { ...kernel.attrs, parameters: [...kernel.attrs.parameters, { "tilec.name": LOG_PARAMETER }] };
  for (const [index, op] of sites.entries()) {
    const writer = new RecordWriter(Builder.before(op), log, index + 1);
    if (op.is(tt.Assert)) writer.assertion(op.named.condition);
    else writer.print(op.operands);
    op.erase();
  }
});

class RecordWriter {
  constructor(
    private readonly builder: Builder,
    private readonly log: Value,
    private readonly site: number,
  ) {}

  print(values: readonly Value[]): void {
    this.append(values.flatMap((value) => this.wordsOf(this.flatten(value))));
  }

  assertion(condition: Value): void {
    const { builder } = this;
    const holds = this.flatten(condition);
    const first = this.lowest(builder.select(holds, -1, this.lanesOf(holds)));
    builder.ifElse(builder.compare("ne", first, -1), () => {
      this.update("exch", LOG.failed, this.site);
      this.append([first]);
      return [];
    });
  }

  private append(contents: readonly Value[]): void {
    const { builder } = this;
    const program = tt.GRID_AXES.map((axis) => builder.value(tt.ProgramId, [], { axis }));
    const parts = [builder.int(this.site), ...program, ...contents];
    const sizes = parts.map(({ type }) => elementCount(shapeOf(type)));
    const size = sizes.reduce((sum, each) => sum + each);
    const start = this.update("add", LOG.used, size);
    const store = (): [] => {
      let at = LOG.records;
      for (const [index, part] of parts.entries()) {
        const first = builder.value(tt.AddPtr, [this.log, builder.add(start, at)]);
        builder.op(tt.Store, [builder.value(tt.AddPtr, [builder.splat(first, part.type), this.lanesOf(part)]), part]);
        at += sizes[index];
      }
      return [];
    };
    const keepFromWrapping = (): [] => {
      this.update("min", LOG.used, LOG.capacity + 1);
      return [];
    };
    builder.ifElse(builder.compare("sle", start, LOG.capacity - size), store, keepFromWrapping);
  }

  private update(kind: tt.AtomicKind, index: number, operand: number): Value {
    const { builder } = this;
    const pointer = builder.value(tt.AddPtr, [this.log, builder.int(index)]);
    return builder.op(tt.AtomicRMW, [pointer, builder.int(operand)], { kind, sem: "relaxed", scope: "gpu" }).result;
  }

  private wordsOf(value: Value): Value[] {
    const { builder } = this;
    const element = elementOf(value.type);
    const bits =
      element.kind === "pointer"
        ? builder.cast(tt.PtrToInt, value, i64)
        : builder.cast(tt.Bitcast, value, intType(element.bits));
    if (!isWide(value.type)) return [builder.cast(arith.ExtUI, bits, i32)];
    return [bits, builder.binary(arith.ShRUI, bits, 32)].map((half) => builder.cast(arith.TruncI, half, i32));
  }

  private flatten(value: Value): Value {
    const shape = shapeOf(value.type);
    if (shape.length < 2) return value;
    return this.builder.value(tt.Reshape, [value], {}, tensorType([elementCount(shape)], elementOf(value.type)));
  }

  private lanesOf({ type }: Value): Value {
    const [end] = shapeOf(type);
    return end === undefined ? this.builder.int(0) : this.builder.value(tt.MakeRange, [], { start: 0, end });
  }

  private lowest(lanes: Value): Value {
    const { builder } = this;
    if (shapeOf(lanes.type).length === 0) return lanes;
    const lower = builder.region([i32, i32], ([a, b]) => [builder.binary(arith.MinUI, a, b)], tt.ReduceReturn);
    return builder.op(tt.Reduce, [lanes], { axis: 0 }, undefined, [lower]).result;
  }
}
