/**
 * Cuts vectors into pieces of at most four lanes, as WGSL has them; a single lane becomes a scalar. Moving lanes about
 * costs nothing here: each lane is traced to the piece that computed it, and pieces are put together only when used.
 *   before:  %y = math.exp (vector.shuffle %x, [4, 5, 6, 7, 0, 1, 2, 3]) : vector<8xf32>
 *   after:   %y0 = math.exp %x1 : vector<4xf32>
 *            %y1 = math.exp %x0 : vector<4xf32>
 */
import {
  arith,
  type Block,
  Builder,
  definePass,
  elementOf,
  gpu,
  Junction,
  type Lane,
  type Op,
  type OpDef,
  type Type,
  type Value,
  vector,
  vectorType,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { laneOf, lanesOf } from "../vector/shares.js";

const WIDTH = 4;

const CONNECTIVES = new Map<OpDef, OpDef>([
  [vector.AnyTrue, arith.OrI],
  [vector.AllTrue, arith.AndI],
]);

/** A lane of a piece, or a constant. */
type Source = { readonly piece: Value; readonly lane: number } | Lane;

export const splitVectors = definePass("split-vectors", "Cuts vectors into pieces of four lanes.", (module) => {
  new Splitter().visit(module.body);
  removeDeadCode(module.body);
});

const isVector = ({ type }: Value): boolean => type.kind === "vector";

function pieceTypes(type: Type): Type[] {
  const lanes = type.kind === "vector" ? type.lanes : 1;
  return Array.from({ length: Math.ceil(lanes / WIDTH) }, (_, piece) => {
    const width = Math.min(WIDTH, lanes - piece * WIDTH);
    return width === 1 ? elementOf(type) : vectorType(width, elementOf(type));
  });
}

const sourcesIn = (piece: Value): Source[] => Array.from({ length: lanesOf(piece) }, (_, lane) => ({ piece, lane }));

class Splitter {
  private readonly sources = new Map<Value, readonly Source[]>();
  private readonly numbers = new Map<Value, number>();
  /** The pieces that have been put together in the current block, by their sources. */
  private assembled = new Map<string, Value>();

  visit(block: Block): void {
    const outer = this.assembled;
    this.assembled = new Map();
    for (const op of block.ops) {
      const connections = Junction.allOf(op).flatMap((junction) =>
        junction.slots.map(({ index }) => this.carry(junction, index)),
      );
      for (const region of op.regions) this.visit(region);
      for (const connect of connections) connect();
      if (op.regions.length === 0 && !op.has("terminator") && [...op.operands, ...op.results].some(isVector))
        this.split(op);
    }
    this.assembled = outer;
  }

  private sourcesOf(value: Value): readonly Source[] {
    return this.sources.get(value) ?? sourcesIn(value);
  }

  private define(value: Value, pieces: readonly Value[]): void {
    for (const piece of pieces) piece.name ??= value.name;
    this.sources.set(value, pieces.flatMap(sourcesIn));
  }

  /** The lanes of an op that only moves them. */
  private trace(op: Op): readonly Source[] | undefined {
    const all = (): Source[] => op.operands.flatMap((operand) => this.sourcesOf(operand));
    if (op.is(gpu.Concat) || op.is(vector.FromElements)) return all();
    if (op.is(vector.Splat)) return Array(lanesOf(op.result)).fill(all()[0]);
    if (op.is(vector.Insert)) return all().slice(0, -1).with(op.attrs.lane, { piece: op.named.element, lane: 0 });
    if (op.is(arith.Constant))
      return typeof op.attrs.value === "object" ? op.attrs.value : Array(lanesOf(op.result)).fill(op.attrs.value);
    if (!op.is(vector.Shuffle)) return undefined;
    const [first, second] = op.operands.map((operand) => this.sourcesOf(operand));
    return op.attrs.lanes.map((lane) => first[lane] ?? second[lane - first.length]);
  }

  private split(op: Op): void {
    const traced = this.trace(op);
    const builder = Builder.before(op);
    if (traced) this.sources.set(op.result, traced);
    else if (op.is(vector.Extract)) {
      const source = this.sourcesOf(op.named.source)[op.attrs.lane];
      op.result.replaceUses(this.assemble(builder, [source], op.result.type));
    } else this.repeat(op, builder);
  }

  /** Does for each piece what the op does for the whole. */
  private repeat(op: Op, builder: Builder): void {
    const operands = op.operands.map((operand) => (isVector(operand) ? this.piecesOf(builder, operand) : [operand]));
    const forPiece = (piece: number): Value[] => operands.map((pieces) => pieces[piece] ?? pieces[0]);
    const connective = CONNECTIVES.get(op.def);
    if (connective) {
      const tests = operands[0].map((piece) => (isVector(piece) ? builder.value(op.def, [piece]) : piece));
      op.result.replaceUses(tests.reduce((all, test) => builder.binary(connective, all, test)));
    } else if (op.has("elementwise") || op.is(gpu.ShuffleXor)) {
      const types = pieceTypes(op.result.type);
      this.define(
        op.result,
        types.map((type, piece) => builder.value(op.def, forPiece(piece), op.attrs, type)),
      );
    } else {
      // What reads or writes memory is one piece wide already.
      op.setOperands(forPiece(0));
    }
  }

  private piecesOf(builder: Builder, value: Value): Value[] {
    const sources = this.sourcesOf(value);
    return pieceTypes(value.type).map((type, piece) =>
      this.assemble(builder, sources.slice(piece * WIDTH, (piece + 1) * WIDTH), type),
    );
  }

  private assemble(builder: Builder, sources: readonly Source[], type: Type): Value {
    const [first] = sources;
    const isInPlace = (source: Source, lane: number): boolean =>
      typeof source === "object" && typeof first === "object" && source.piece === first.piece && source.lane === lane;
    if (typeof first === "object" && first.piece.type === type && sources.every(isInPlace)) return first.piece;

    const keys = sources.map((source) => this.keyOf(source));
    const key = `${type.text} ${keys}`;
    const known = this.assembled.get(key);
    if (known && known.block === builder.block) return known;
    const scalarOf = (source: Source): Value => this.assemble(builder, [source], elementOf(type));
    let piece: Value;
    if (sources.every((source) => typeof source !== "object")) piece = builder.constant(sources, type);
    else if (typeof first === "object" && sources.length === 1) piece = laneOf(builder, first.piece, first.lane);
    else if (keys.every((other) => other === keys[0])) piece = builder.splat(scalarOf(first), type);
    else piece = builder.value(vector.FromElements, sources.map(scalarOf));
    this.assembled.set(key, piece);
    return piece;
  }

  private keyOf(source: Source): string {
    if (typeof source !== "object") return Object.is(source, -0) ? "-0" : String(source);
    if (!this.numbers.has(source.piece)) this.numbers.set(source.piece, this.numbers.size);
    return `%${this.numbers.get(source.piece)}.${source.lane}`;
  }

  /** Adds a slot for each piece of a slot's vector, and gives what connects them once the regions are done. */
  private carry(junction: Junction, slot: number): () => void {
    const outputs = junction.outputs(slot);
    if (!isVector(outputs[0])) return () => {};
    const added = pieceTypes(outputs[0].type).map((type) => junction.addSlot(type));
    for (const [place, output] of outputs.entries())
      this.define(
        output,
        added.map((each) => junction.outputs(each)[place]),
      );
    return () => {
      const inputs = junction
        .inputUses(slot)
        .map(({ op, index }) => this.piecesOf(Builder.before(op), op.operands[index]));
      for (const [piece, each] of added.entries())
        junction.connect(
          each,
          inputs.map((pieces) => pieces[piece]),
        );
    };
  }
}
