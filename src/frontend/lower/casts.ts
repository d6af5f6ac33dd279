import { arith, type OpDef, tt, withElement } from "../../ir/index.js";
import { fail } from "../python/values.js";
import { type DataType, float16, float32, int1, int64 } from "./data-types.js";
import type { Tile } from "./tile.js";

function by(def: OpDef, tile: Tile, to: DataType): Tile {
  return tile.with(tile.builder.cast(def, tile.value, to.ir), to);
}

/** Converts values, through the same steps as Triton. Narrowing a float rounds to nearest even by default. */
export function cast(tile: Tile, to: DataType, rounding?: "rtne" | "rtz"): Tile {
  const from = tile.dtype;
  if (from === to) return tile;
  const narrowsFloat = from.kind === "float" && to.kind === "float" && to.bits < from.bits;
  if (rounding && !narrowsFloat) fail(`fp_downcast_rounding does not apply to a cast from ${from.name} to ${to.name}`);
  if (from.kind === "pointer" || to.kind === "pointer") return castPointer(tile, to);
  if (from.kind === "float") return castFloat(tile, to, narrowsFloat ? (rounding ?? "rtne") : undefined);
  if (to === int1) return tile.with(tile.builder.compare("ne", tile.value, 0), to);
  if (to.kind === "int")
    return by(to.bits < from.bits ? arith.TruncI : from.signed ? arith.ExtSI : arith.ExtUI, tile, to);
  return to.bits === 8 ? cast(cast(tile, float32), to) : by(from.signed ? arith.SIToFP : arith.UIToFP, tile, to);
}

function castFloat(tile: Tile, to: DataType, rounding: "rtne" | "rtz" | undefined): Tile {
  const { builder, value, dtype: from } = tile;
  if (from.bits === 8 && (to.kind !== "float" || to.bits === 8)) return cast(cast(tile, float16), to);
  if (to.kind === "float" && (from.bits === 8 || to.bits === 8 || rounding === "rtz")) {
    return tile.with(builder.value(tt.FpToFp, [value], { rounding }, withElement(value.type, to.ir)), to);
  }
  if (from.bits === 16 && to !== float32) return cast(cast(tile, float32), to);
  if (to.kind === "float") return by(to.bits < from.bits ? arith.TruncF : arith.ExtF, tile, to);
  if (to === int1) return tile.with(builder.compare("une", value, 0), to);
  return by(to.signed ? arith.FPToSI : arith.FPToUI, tile, to);
}

function castPointer(tile: Tile, to: DataType): Tile {
  const from = tile.dtype;
  if (from.kind === to.kind) return by(tt.Bitcast, tile, to);
  if (from.kind === "int") return by(tt.IntToPtr, cast(tile, int64), to);
  if (to === int1) return cast(cast(tile, int64), to);
  if (to.kind === "int" && to.bits === 64) return by(tt.PtrToInt, tile, to);
  return fail(
    `${from.name} cannot be cast to ${to.name}`,
    from.kind === "pointer" ? "read through it with tl.load" : undefined,
  );
}

export function bitcast(tile: Tile, to: DataType): Tile {
  const from = tile.dtype;
  if (from.kind === "pointer" || to.kind === "pointer") return cast(tile, to);
  if (from.bits !== to.bits)
    fail(`a bitcast needs types of one width, but ${from.name} has ${from.bits} bits and ${to.name} ${to.bits}`);
  return by(tt.Bitcast, tile, to);
}
