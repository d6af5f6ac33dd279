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
  elementCount,
  elementOf,
  gpu,
  Junction,
  type Lane,
  type Op,
  type OpDef,
  shapeOf,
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
const lanesOf = ({ type }: Value): number => elementCount(shapeOf(type));

const sourcesIn = (piece: Value): Source[] => Array.from({ length: lanesOf(piece) }, (_, lane) => ({ piece, lane }));

class Splitter {
  private readonly sources = new Map<Value, readonly Source[]>();
  private readonly numbers = new Map<Value, number>();
  /** The pieces that have been put together in the current block, by their sources. */
  private assembled = new Map<string, Value>();

  private readonly isCut = ({ type }: Value): boolean => this.splitting.cuts(type);

  constructor(private readonly splitting: Splitting) {}

  /** Says whether anything has been cut. */
  visit(block: Block): boolean {
    const outer = this.assembled;
    this.assembled = new Map();
    for (const op of block.ops) {
      const connections = Junction.allOf(op).flatMap((junction) =>
        junction.slots.map(({ index }) => this.carry(junction, index)),
      );
      for (const region of op.regions) this.visit(region);
      for (const connect of connections) connect();
      if (op.regions.length === 0 && !op.has("terminator") && [...op.operands, ...op.results].some(this.isCut))
        this.split(op);
    }
    this.assembled = outer;
    return this.sources.size > 0;
  }

  private pieceTypes(type: Type): Type[] {
    const [lanes, most] = [elementCount(shapeOf(type)), this.splitting.lanes];
    return Array.from({ length: Math.ceil(lanes / most) }, (_, piece) => {
      const width = Math.min(most, lanes - piece * most);
      return width === 1 ? elementOf(type) : vectorType(width, elementOf(type));
    });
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
    if (op.is(vector.Extract)) return [all()[op.attrs.lane]];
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
    else this.repeat(op, builder);
    for (const result of op.results) {
      const sources = this.isCut(result) ? undefined : this.sources.get(result);
      if (sources) result.replaceUses(this.assemble(builder, sources, result.type));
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
    const whole = [...op.results, ...op.operands].find(this.isCut) as Value;
    const pieces = this.pieceTypes(whole.type).flatMap((_, piece) => {
      const own = operands.map((each) => each[piece] ?? each[0]);
      const types = op.results.map(({ type }) => (type.kind === "vector" ? this.pieceTypes(type)[piece] : type));
      if (op.has("elementwise")) return builder.value(op.def, own, op.attrs, types[0]);
      const parts = this.splitting.forPiece?.(op, own, piece) ?? { operands: own, attrs: op.attrs };
      return builder.op(op.def, parts.operands, parts.attrs, types).results;
    });
    if (op.results.length > 0) this.define(op.result, pieces);
    else op.erase();
  }

  private piecesOf(builder: Builder, value: Value): Value[] {
    const sources = this.sourcesOf(value);
    return this.pieceTypes(value.type).map((type, piece) =>
      this.assemble(builder, sources.slice(piece * this.splitting.lanes, (piece + 1) * this.splitting.lanes), type),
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
    const picks = lanes.map(({ piece, lane }) => (piece === first ? lane : lane + lanesOf(first)));
    return builder.value(vector.Shuffle, [first, second], { lanes: picks });
  }

  private keyOf(source: Source): string {
    if (typeof source !== "object") return Object.is(source, -0) ? "-0" : String(source);
    if (!this.numbers.has(source.piece)) this.numbers.set(source.piece, this.numbers.size);
    return `%${this.numbers.get(source.piece)}.${source.lane}`;
  }

  /** Adds a slot for each piece of a slot's vector, and gives what connects them once the regions are done. */
  private carry(junction: Junction, slot: number): () => void {
    const outputs = junction.outputs(slot);
    if (!this.isCut(outputs[0])) return () => {};
    const added = this.pieceTypes(outputs[0].type).map((type) => junction.addSlot(type));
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
