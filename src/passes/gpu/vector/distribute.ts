/**
 * Turns the program of a workgroup into the program of one thread: each tile becomes a vector of the thread's own
 * elements, and whatever needs those of other threads becomes shuffles or trips through workgroup memory.
 *   before:  %x = view.load %v : tensor<512xf32, {registers = [1, 2], threads = [4, 8, ..., 256]}>
 *            %y = math.exp %x
 *   after:   %x = gpu.unpack (gpu.load %start + gpu.thread_id) : vector<4xf32>
 *            %y = math.exp %x : vector<4xf32>
 */
import { IndexAnalysis } from "../../../analysis/index.js";
import {
  type Block,
  Builder,
  CompileError,
  definePass,
  elementOf,
  gpu,
  isScalar,
  Junction,
  type Lane,
  type Module,
  type Op,
  shaderAttr,
  type Type,
  type Value,
  view,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { layoutOf } from "../bit-layout.js";
import { memoryBudget, workgroupOf } from "../workgroup.js";
import { matrixTypesOf } from "./matrix-dot.js";
import { type Context, ruleFor } from "./rules.js";
import { concat, fromWords, laneOf, pack, shareType } from "./shares.js";

export const distribute = definePass("distribute", "Turns tiles into each thread's vectors.", (module) => {
  new Distributor(module).run();
});

const isTile = ({ type }: Value): boolean => type.kind === "tensor" || type.kind === "opaque";

/** Addresses take a great many small integers. Each is built once, at the start of `body`. */
class ThriftyBuilder extends Builder {
  private readonly known = new Map<string, Value>();

  constructor(private readonly body: Block) {
    super(body);
  }

  override constant(lanes: Lane | readonly Lane[], type: Type): Value {
    if (type.kind !== "int") return super.constant(lanes, type);
    const key = `${lanes} ${type.text}`;
    if (!this.known.has(key)) this.known.set(key, Builder.atStart(this.body).constant(lanes, type));
    return this.known.get(key) as Value;
  }
}

class Distributor {
  /** A tile has one part, its share. An accumulator has one for each of a subgroup's matrices. */
  private readonly parts = new Map<Value, readonly Value[]>();
  private readonly shared: Omit<Context, "builder" | "shareOf" | "partsOf">;
  private readonly builder: ThriftyBuilder;
  private readonly lowered: Op[] = [];

  constructor(private readonly module: Module) {
    this.builder = new ThriftyBuilder(module.body);
    this.shared = {
      workgroup: workgroupOf(module),
      budget: memoryBudget(module),
      bindings: shaderAttr(module, "bindings"),
      analysis: new IndexAnalysis(module),
    };
  }

  run(): void {
    const { body } = this.module;
    for (const op of body.ops) this.visit(op);
    for (const op of this.lowered) op.erase();
    removeDeadCode(body);
    this.readArguments();
  }

  private visit(op: Op): void {
    const connections = Junction.allOf(op).flatMap((junction) =>
      junction.slots.map(({ index }) => this.carry(junction, index)),
    );
    for (const inner of op.regions.flatMap((region) => region.ops)) this.visit(inner);
    for (const connect of connections) connect();
    const isControl = connections.length > 0 || op.has("terminator") || op.is(view.Make);
    const joinsThreads = op.is(gpu.Uniform) || op.is(gpu.Largest);
    if (isControl || !(view.isAccess(op) || joinsThreads || [...op.operands, ...op.results].some(isTile))) return;

    const rule = ruleFor(op);
    if (!rule) throw new CompileError(`${op.def.name} cannot run on WebGPU`, op.location);
    const builder = this.builder.moveBefore(op);
    const partsOf = (value: Value): readonly Value[] => this.parts.get(value) ?? [concat(builder, [value])];
    const results = rule({ ...this.shared, builder, partsOf, shareOf: (value) => partsOf(value)[0] }, op);
    op.results.forEach((result, index) => {
      const parts = result.type.kind === "opaque" ? results : [results[index]];
      if (isTile(result)) this.define(result, parts);
      else result.replaceUses(laneOf(builder, parts[0], 0));
    });
    if (op.has("writes")) this.lowered.push(op);
  }

  private define(value: Value, parts: readonly Value[]): void {
    for (const part of parts) part.name ??= value.name;
    this.parts.set(value, parts);
  }

  /** Adds slots for the parts of a slot's tile, and gives what connects them once the regions are done. */
  private carry(junction: Junction, slot: number): () => void {
    const outputs = junction.outputs(slot);
    if (!isTile(outputs[0])) return () => {};
    const types = this.partTypes(outputs[0]);
    // Narrow elements go round in whole words, so that a prefetched tile is not touched until it is needed.
    const packs = types[0].kind === "vector" && types[0].lanes > 1 && [8, 16].includes(types[0].element.bits);
    const carried = packs ? types.map((type) => gpu.Pack.infer?.([type], {}) as Type) : types;
    const added = carried.map((type) => junction.addSlot(type, outputs[0].name));
    outputs.forEach((output, place) => {
      const parts = added.map((each) => junction.outputs(each)[place]);
      this.define(output, packs ? [Builder.following(output).value(gpu.Unpack, parts, {}, types[0])] : parts);
    });
    return () => {
      const inputs = junction.inputUses(slot).map(({ op, index }) => {
        const parts = this.parts.get(op.operands[index]) as readonly Value[];
        return packs ? [pack(Builder.before(op), parts[0])] : parts;
      });
      for (const [part, each] of added.entries())
        junction.connect(
          each,
          inputs.map((parts) => parts[part]),
        );
    };
  }

  private partTypes(tile: Value): Type[] {
    if (tile.type.kind === "opaque") return matrixTypesOf(this.shared.workgroup, tile.type);
    return [shareType(layoutOf(tile), elementOf(tile.type))];
  }

  private readArguments(): void {
    const { body } = this.module;
    const builder = Builder.atStart(body);
    for (const [parameter, value] of body.args.entries()) {
      if (value.users.size === 0 || !isScalar(value.type)) continue;
      const words = [0, 1].map((word) => builder.value(gpu.Argument, [], { parameter, word }));
      const read = fromWords(builder, words, value.type);
      read.name = value.name;
      value.replaceUses(read);
    }
  }
}
