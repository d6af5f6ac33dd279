import { RuleViolation } from "../../ir/constraints.js";
import { tt } from "../../ir/index.js";
import { bitcast } from "../lower/casts.js";
import { dataTypeOf, float32 } from "../lower/data-types.js";
import { broadcastTo, checkedShape } from "../lower/shapes.js";
import { constantTile, type Tile, valuesOf } from "../lower/tile.js";
import type { NativeTable } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { fail, isTruthy, type PyValue } from "../python/values.js";
import { choice, tileOf } from "./tiles.js";

interface Factor {
  readonly matrix: Tile;
  readonly scales: readonly Tile[];
  readonly format: tt.ScaledFormat;
  readonly packedAlongK: boolean;
}

function toFactor(frame: Frame, matrix: PyValue, scale: PyValue, name: PyValue, packing: PyValue): Factor {
  const formats = Object.keys(tt.SCALED_FORMATS) as tt.ScaledFormat[];
  const format = choice(name, "the format", formats) ?? fail("tl.dot_scaled needs the format of each operand");
  const tile = bitcast(tileOf(frame, matrix), dataTypeOf(tt.SCALED_FORMATS[format].dtype));
  if (tile.shape.length < 2) fail(`tl.dot_scaled needs two axes or more, but is given ${tile.repr()}`);
  const scales = scale === null ? [] : [tileOf(frame, scale)];
  return { matrix: tile, scales, format, packedAlongK: isTruthy(packing ?? true) };
}

function zerosFor(a: Factor, b: Factor): Tile {
  const sizeAt = ({ matrix: { shape }, format, packedAlongK }: Factor, fromEnd: number): number =>
    shape[shape.length - fromEnd] * (format === "e2m1" && !packedAlongK ? 2 : 1);
  const shape = checkedShape([...a.matrix.shape.slice(0, -2), sizeAt(a, 2), sizeAt(b, 1)]);
  return broadcastTo(constantTile(a.matrix.builder, 0n, float32), shape);
}

function multiply(a: Factor, b: Factor, addend: Tile): Tile {
  const operands = valuesOf([a.matrix, b.matrix, addend, ...a.scales, ...b.scales]);
  const attrs = {
    lhs: a.format,
    rhs: b.format,
    lhsScaled: a.scales.length > 0,
    rhsScaled: b.scales.length > 0,
    lhs_k_pack: a.packedAlongK,
    rhs_k_pack: b.packedAlongK,
  };
  const dot = addend.builder.op(tt.DotScaled, operands, attrs, [addend.value.type]);
  try {
    tt.DotScaled.verify?.(dot);
  } catch (error) {
    if (!(error instanceof RuleViolation)) throw error;
    fail(`tl.dot_scaled: ${error.message}`);
  }
  return addend.with(dot.result);
}

export const SCALED_DOT: NativeTable = {
  "dot_scaled(lhs, lhs_scale, lhs_format, rhs, rhs_scale, rhs_format, acc?, fast_math?, lhs_k_pack?, rhs_k_pack?, out_dtype?)":
    (frame, lhs, lhsScale, lhsFormat, rhs, rhsScale, rhsFormat, acc, _, lhsPacking, rhsPacking) => {
      const a = toFactor(frame, lhs, lhsScale, lhsFormat, lhsPacking);
      const b = toFactor(frame, rhs, rhsScale, rhsFormat, rhsPacking);
      return multiply(a, b, acc === null ? zerosFor(a, b) : tileOf(frame, acc));
    },
};
