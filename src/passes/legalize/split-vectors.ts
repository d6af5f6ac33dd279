/**
 * Cuts vectors into pieces that a target has; a single lane becomes a scalar. Moving lanes about costs nothing here:
 * each lane is traced to the piece that computed it, and pieces are put together only when used.
 *   before:  %y = math.exp (vector.shuffle %x, [4, 5, 6, 7, 0, 1, 2, 3]) : vector<8xf32>
 *   after:   %y0 = math.exp %x1 : vector<4xf32>
 *            %y1 = math.exp %x0 : vector<4xf32>
 */
import {
  arith,
  type Block,
  Builder,
  concatenate,
  elementOf,
  generate,
  gpu,
  Junction,
  type Lane,
  type Op,
  type OpDef,
  type Type,
  type Value,
  vector,
  vectorType,
} from "../../ir/index.js";
import { removeDeadCode } from "../cleanup/dce.js";

export interface Splitting {
  /** The most lanes of a piece. */
  readonly lanes: number;
  /** Which vectors are cut. Any other is taken apart only for an op that it shares with one that is. */
  cuts(type: Type): boolean;
  /** A piece may be made of two others by `vector.shuffle`. */
  readonly hasShuffles?: boolean;
  /** The operands and attributes of an op that is not elementwise, for one piece, given that piece of each vector. */
  forPiece?(op: Op, operands: readonly Value[], piece: number): Pick<Op, "operands" | "attrs">;
}

const CONNECTIVES = new Map<OpDef, OpDef>([
  [vector.AnyTrue, arith.OrI],
  [vector.AllTrue, arith.AndI],
]);

/** A lane of a piece, or a constant. */
type Source = { readonly piece: Value; readonly lane: number } | Lane;

export function splitVectorsIn(body: Block, splitting: Splitting): void {
  if (new Splitter(splitting).visit(body)) removeDeadCode(body);
}

const isVector = ({ type }: Value): boolean => type.kind === "vector";
const lanesIn = (type: Type): number => (type.kind === "vector" ? type.lanes : 1);

const sourcesIn = (piece: Value): Source[] => generate(lanesIn(piece.type), (lane) => ({ piece, lane }));

function keyOf(source: Source): string {
  if (typeof source === "object") return `%${source.piece.serial}.${source.lane}`;
  return Object.is(source, -0) ? "-0" : String(source);
}

class Splitter {
  /** The values that are computed piece by piece. Most are used so too, and their lanes are never traced. */
  private readonly pieces = new Map<Value, readonly Value[]>();
  private readonly sources = new Map<Value, readonly Source[]>();
  /** The pieces that have been put together in the current block, by their sources. */
  private assembled = new Map<string, Value>();

  private readonly isCut = ({ type }: Value): boolean => this.splitting.cuts(type);

  constructor(private readonly splitting: Splitting) {}

  /** Says whether anything has been cut. */
  visit(block: Block): boolean {
    const outer = this.assembled;
    this.assembled = new Map();
    for (const op of block.ops) {
      if (op.regions.length > 0) this.visitRegions(op);
      else if (!op.has("terminator") && (op.results.some(this.isCut) || op.operands.some(this.isCut))) this.split(op);
    }
    this.assembled = outer;
    return this.pieces.size + this.sources.size > 0;
  }

  private visitRegions(op: Op): void {
    const connections = Junction.allOf(op).flatMap((junction) =>
      junction.slots.map(({ index }) => this.carry(junction, index)),
    );
    for (const region of op.regions) this.visit(region);
    for (const connect of connections) connect();
  }

  private pieceCount(type: Type): number {
    return Math.ceil(lanesIn(type) / this.splitting.lanes);
  }

  private pieceType(type: Type, piece: number): Type {
    const most = this.splitting.lanes;
    const width = Math.min(most, lanesIn(type) - piece * most);
    return width === 1 ? elementOf(type) : vectorType(width, elementOf(type));
  }

  private sourcesOf(value: Value): readonly Source[] {
    const pieces = this.pieces.get(value);
    if (pieces && !this.sources.has(value)) this.sources.set(value, concatenate(pieces.map(sourcesIn)));
    return this.sources.get(value) ?? sourcesIn(value);
  }

  private define(value: Value, pieces: readonly Value[]): void {
    for (const piece of pieces) piece.name ??= value.name;
    this.pieces.set(value, pieces);
  }

  /** The lanes of an op that only moves them. */
  private trace(op: Op): readonly Source[] | undefined {
    const all = (): Source[] => concatenate(op.operands.map((operand) => this.sourcesOf(operand)));
    if (op.is(gpu.Concat) || op.is(vector.FromElements)) return all();
    if (op.is(vector.Extract)) return [this.sourcesOf(op.source)[op.attrs.lane]];
    if (op.is(vector.Splat)) return Array(lanesIn(op.result.type)).fill(this.sourcesOf(op.source)[0]);
    if (op.is(vector.Insert)) return all().slice(0, -1).with(op.attrs.lane, { piece: op.named.element, lane: 0 });
    if (op.is(arith.Constant))
      return typeof op.attrs.value === "object" ? op.attrs.value : Array(lanesIn(op.result.type)).fill(op.attrs.value);
    if (!op.is(vector.Shuffle)) return undefined;
    const [first, second] = op.operands.map((operand) => this.sourcesOf(operand));
    return op.attrs.lanes.map((lane) => first[lane] ?? second[lane - first.length]);
  }

  private split(op: Op): void {
    const traced = this.trace(op);
    const builder = Builder.before(op);
    if (traced) this.sources.set(op.result, traced);
    else this.repeat(op, builder);
    for (const result of op.results) {
      if (this.isCut(result) || !(traced || this.pieces.has(result))) continue;
      result.replaceUses(this.assemble(builder, this.sourcesOf(result), result.type));
    }
  }

  /** Does for each piece what the op does for the whole. */
  private repeat(op: Op, builder: Builder): void {
    const operands = op.operands.map((operand) => (isVector(operand) ? this.piecesOf(builder, operand) : [operand]));
    const connective = CONNECTIVES.get(op.def);
    if (connective) {
      const connect = (values: readonly Value[]): Value =>
        values.reduce((all, value) => builder.binary(connective, all, value));
      const pieces = operands.flat();
      const joined = pieces.every(({ type }) => type === pieces[0].type) ? [connect(pieces)] : pieces;
      op.result.replaceUses(connect(joined.map((piece) => (isVector(piece) ? builder.value(op.def, [piece]) : piece))));
      return;
    }
    const whole = (op.results.find(this.isCut) ?? op.operands.find(this.isCut)) as Value;
    const pieces = generate(this.pieceCount(whole.type), (piece) => {
      const own = operands.map((each) => each[piece] ?? each[0]);
      const types = op.results.map(({ type }) => (type.kind === "vector" ? this.pieceType(type, piece) : type));
      if (op.has("elementwise")) return builder.value(op.def, own, op.attrs, types[0]);
      const parts = this.splitting.forPiece?.(op, own, piece) ?? { operands: own, attrs: op.attrs };
      return builder.op(op.def, parts.operands, parts.attrs, types).result;
    });
    if (op.results.length > 0) this.define(op.result, pieces);
    else op.erase();
  }

  private piecesOf(builder: Builder, value: Value): readonly Value[] {
    const known = this.pieces.get(value);
    if (known) return known;
    const [sources, { lanes }] = [this.sourcesOf(value), this.splitting];
    return generate(this.pieceCount(value.type), (piece) =>
      this.assemble(builder, sources.slice(piece * lanes, (piece + 1) * lanes), this.pieceType(value.type, piece)),
    );
  }

  private assemble(builder: Builder, sources: readonly Source[], type: Type): Value {
    const [first] = sources;
    const isInPlace = (source: Source, lane: number): boolean =>
      typeof source === "object" && typeof first === "object" && source.piece === first.piece && source.lane === lane;
    if (typeof first === "object" && first.piece.type === type && sources.every(isInPlace)) return first.piece;

    const keys = sources.map(keyOf);
    const key = `${type.text} ${keys}`;
    const known = this.assembled.get(key);
    if (known && known.block === builder.block) return known;
    const scalarOf = (source: Source): Value => this.assemble(builder, [source], elementOf(type));
    let piece: Value;
    if (sources.every((source) => typeof source !== "object")) piece = builder.constant(sources, type);
    else if (typeof first === "object" && sources.length === 1)
      piece = builder.value(vector.Extract, [first.piece], { lane: first.lane });
    else if (keys.every((other) => other === keys[0])) piece = builder.splat(scalarOf(first), type);
    else piece = this.shuffled(builder, sources) ?? builder.value(vector.FromElements, sources.map(scalarOf));
    this.assembled.set(key, piece);
    return piece;
  }

  private shuffled(builder: Builder, sources: readonly Source[]): Value | undefined {
    const lanes = sources.filter((source) => typeof source === "object");
    const [first, second = first, third] = new Set(lanes.map(({ piece }) => piece));
    const fits = lanes.length === sources.length && !third && isVector(first) && first.type === second.type;
    if (!fits || !this.splitting.hasShuffles) return undefined;
    const picks = lanes.map(({ piece, lane }) => (piece === first ? lane : lane + lanesIn(first.type)));
    return builder.value(vector.Shuffle, [first, second], { lanes: picks });
  }

  /** Adds a slot for each piece of a slot's vector, and gives what connects them once the regions are done. */
  private carry(junction: Junction, slot: number): () => void {
    const outputs = junction.outputs(slot);
    if (!this.isCut(outputs[0])) return () => {};
    const { type } = outputs[0];
    const added = generate(this.pieceCount(type), (piece) => junction.addSlot(this.pieceType(type, piece)));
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
