/**
 * Keeps the tiles of a loop in registers, if they are a few vectors long and the loop only computes on them lane by
 * lane. Such a loop, as a `forall` has where its trips iterate, would otherwise go through scratch memory on each trip.
 *   before:  scf.while (%x: tensor<8xf32>) { scf.condition(tt.reduce or (%x < %limit)) ... }
 *   after:   scf.while (%x0: vector<4xf32>, %x1: vector<4xf32>) { scf.condition(vector.any_true ...) ... }
 */
import {
  arith,
  type Block,
  Builder,
  constantOf,
  definePass,
  elementOf,
  i1,
  isLoop,
  type Op,
  scf,
  shapeOf,
  type Type,
  tt,
  type Value,
  vector,
  vectorType,
} from "../../../ir/index.js";
import { splitVectorsIn } from "../../legalize/split-vectors.js";
import { range } from "../loops.js";
import { LANES } from "../machine.js";
import { isTile } from "./accesses.js";
import { allocate, read, sliceOf, write } from "./buffers.js";

const MOST_LANES = 4 * LANES;

export const keepInRegisters = definePass(
  "cpu-keep-in-registers",
  "Gives a loop over short tiles vectors in their place.",
  ({ body }) => {
    const loops = shortLoopsIn(body);
    for (const loop of loops) convert(loop);
    if (loops.length > 0)
      splitVectorsIn(body, { lanes: LANES, cuts: (type) => type.kind === "vector" && type.lanes > LANES });
  },
);

const opsIn = (loop: Op): Op[] => loop.regions.flatMap((region) => region.walk());
const isControl = (op: Op): boolean => isLoop(op) || op.is(scf.If) || op.has("terminator");

function shortLoopsIn(block: Block): Op[] {
  return block.ops.flatMap((op) => {
    const carriesTiles = isLoop(op) && op.operands.some(isTile);
    return carriesTiles && [op, ...opsIn(op)].every(fitsRegisters) ? op : op.regions.flatMap(shortLoopsIn);
  });
}

function fitsRegisters(op: Op): boolean {
  const tiles = [...op.operands, ...op.results].filter(({ type }) => shapeOf(type).length > 0);
  const isShort = ({ type }: Value): boolean => {
    const [lanes, ...others] = shapeOf(type);
    return (
      type.kind === "tensor" &&
      type.element.kind !== "pointer" &&
      others.length === 0 &&
      lanes >= LANES &&
      lanes <= MOST_LANES
    );
  };
  const isLaneWise =
    isControl(op) || op.has("elementwise") || op.is(arith.Constant) || op.is(tt.Splat) || isAnyLane(op);
  return tiles.length === 0 || (isLaneWise && tiles.every(isShort));
}

function isAnyLane(op: Op): boolean {
  if (!op.is(tt.Reduce) || op.results.length !== 1 || op.result.type !== i1) return false;
  const [{ args, terminator }] = op.regions;
  const either = terminator.source.definedBy(arith.OrI);
  return args.every((arg) => either?.operands.includes(arg));
}

const asVector = (type: Type): Type => vectorType(shapeOf(type)[0], elementOf(type));

function convert(loop: Op): void {
  const ops = [loop, ...opsIn(loop)];
  const isWithin = (op: Op): boolean => op === loop || loop.encloses(op);
  for (const tile of new Set(ops.flatMap(({ operands }) => operands))) {
    if (isTile(tile) && !loop.encloses(tile)) tile.replaceUses(toVector(Builder.before(loop), tile), isWithin);
  }
  const results = loop.results
    .filter(isTile)
    .map((result) => ({ result, type: result.type, users: [...result.users] }));
  for (const { results, regions } of ops) {
    for (const value of [...results, ...regions.flatMap(({ args }) => args)].filter(isTile))
      value.type = asVector(value.type);
  }
  for (const op of ops) {
    const builder = Builder.before(op);
    if (op.is(tt.Splat)) op.replaceWith([builder.splat(op.source, op.result.type)]);
    else if (op.is(tt.Reduce)) op.replaceWith([builder.value(vector.AnyTrue, [op.source])]);
  }
  for (const { result, type, users } of results.filter((each) => each.users.length > 0)) {
    result.replaceUses(toTile(Builder.after(loop), result, type), (user) => users.includes(user));
  }
}

function toVector(builder: Builder, tile: Value): Value {
  const [constant, splat] = [constantOf(tile), tile.definedBy(tt.Splat)];
  if (constant !== undefined) return builder.constant(constant, asVector(tile.type));
  if (splat) return builder.splat(splat.source, asVector(tile.type));
  const buffer = allocate(builder, tile.type, "dense", tile.name);
  write(builder, buffer, tile);
  return builder.value(
    vector.FromElements,
    range(buffer.shape[0]).map((lane) => read(builder, sliceOf(buffer, 0, lane))),
  );
}

function toTile(builder: Builder, lanes: Value, type: Type): Value {
  const buffer = allocate(builder, type, "dense", lanes.name);
  for (const lane of range(buffer.shape[0]))
    write(builder, sliceOf(buffer, 0, lane), builder.value(vector.Extract, [lanes], { lane }));
  return read(builder, buffer);
}
