/** Floats that round. Each formula has one right result, to the bit, whatever a compiler fuses or regroups. */
import type { DType } from "../../src/abi/types.js";
import { address } from "./addresses.js";
import { type Form, type Kernel, writeSomeForm } from "./kernel.js";
import { storeTo } from "./memory.js";
import { castText, type Shape, type Tile } from "./types.js";

interface Formula {
  readonly text: string;
  readonly dtype: DType;
  /** WGSL lets the driver divide and take roots to within a few ULP. */
  readonly divides?: boolean;
}

/** From 2^-5 to 2^5 in size, with every bit of the type in use. */
function fractions({ dtype, shape }: Tile, kernel: Kernel): string {
  const array = kernel.array({ name: `fractions_${dtype}`, role: "input", dtype, fractional: true });
  const { pointers, mask } = address(
    array,
    { shape, distinct: false, masked: kernel.choices.chance(0.4), depth: 0 },
    kernel,
  );
  return `tl.load(${pointers}${mask ? `, mask=${mask}, other=3` : ""})`;
}

/** Operands that many lanes share are the ones that tempt a compiler to work on them once. */
function operand({ dtype, shape }: Tile, kernel: Kernel): string {
  const { choices } = kernel;
  const kind = choices.pick(["same", "scalar", "thin", "literal", "argument"]);
  if (kind === "literal") return choices.pick(["3.0", "0.1", "41.0", "-0.7", "0.5"]);
  if (kind === "argument") return kernel.parameter(dtype, 41);
  const thin = (): Shape => shape.map((size) => (choices.chance(0.5) ? 1 : size));
  return fractions({ dtype, shape: kind === "same" ? shape : kind === "thin" ? thin() : [] }, kernel);
}

const isNarrow = (dtype: DType): boolean => dtype === "fp16" || dtype === "bf16";
const combined = (left: string, tile: Tile, kernel: Kernel): string =>
  `(${left} ${kernel.choices.pick(["+", "-", "*"])} ${operand(tile, kernel)})`;

const FORMULAS: Readonly<Record<string, Form<Tile, Formula>>> = {
  quotient: {
    weight: () => 4,
    write(tile, kernel) {
      const divisor = kernel.choices.chance(0.1) ? "0.0" : operand(tile, kernel);
      const dtype = isNarrow(tile.dtype) ? "fp32" : tile.dtype;
      return { text: `${fractions(tile, kernel)} / ${divisor}`, dtype, divides: true };
    },
  },
  normalised: {
    weight: ({ shape, dtype }) => (shape.length > 0 && !isNarrow(dtype) ? 2 : 0),
    write(tile, kernel) {
      const name = `row${kernel.choices.id}`;
      kernel.emit(`${name} = ${fractions(tile, kernel)}`);
      return { text: `${name} / tl.max(tl.abs(${name}), -1, keep_dims=True)`, dtype: tile.dtype, divides: true };
    },
  },
  root: {
    weight: ({ dtype }) => (isNarrow(dtype) ? 0 : 1),
    write: (tile, kernel) => ({
      text: `tl.sqrt(tl.abs(${fractions(tile, kernel)}))`,
      dtype: tile.dtype,
      divides: true,
    }),
  },
  exactQuotient: {
    weight: ({ dtype }) => (dtype === "fp32" ? 1 : 0),
    write: (tile, kernel) => ({
      text: `tl.div_rn(${fractions(tile, kernel)}, ${fractions(tile, kernel)})`,
      dtype: tile.dtype,
    }),
  },
  oneOperation: {
    weight: () => 3,
    write: (tile, kernel) => ({ text: combined(fractions(tile, kernel), tile, kernel), dtype: tile.dtype }),
  },
  // Narrow floats round after each operation, so two in a row cannot be fused.
  twoOperations: {
    weight: ({ dtype }) => (isNarrow(dtype) ? 4 : 0),
    write: (tile, kernel) => ({
      text: combined(combined(fractions(tile, kernel), tile, kernel), tile, kernel),
      dtype: tile.dtype,
    }),
  },
  // The scales are exact, and reach the subnormals and the overflow of f16.
  narrowing: {
    weight: ({ dtype }) => (dtype === "fp32" ? 4 : 0),
    write(tile, kernel) {
      const scale = 2 ** kernel.choices.pick([0, 0, -14, -22, 12]);
      const dtype = kernel.choices.pick(["fp16", "bf16"]);
      const mode = kernel.choices.chance(0.15) ? ', fp_downcast_rounding="rtz"' : "";
      const text = castText(`(${fractions(tile, kernel)} * ${scale.toExponential()})`, dtype);
      return { text: `${text.slice(0, -1)}${mode})`, dtype };
    },
  },
  // An integer argument that no float holds, and that meets a float too.
  mixedInteger: {
    weight: ({ dtype }) => (dtype === "fp32" ? 1 : 0),
    write(tile, kernel) {
      const whole = kernel.integer(kernel.choices.pick([100000001, 2 ** 24 + 1, 5]));
      const isLarge = `(${fractions(tile, kernel)} * ${whole} > 0).to(tl.int32)`;
      return { text: `${isLarge} + 100000001 + ${whole}`, dtype: "i32" };
    },
  },
};

export function observeRounded(tile: Tile, kernel: Kernel): void {
  const { text, dtype, divides } = writeSomeForm(FORMULAS, tile, kernel);
  const approximate = divides ? "on-webgpu" : undefined;
  storeTo(
    kernel.array({ name: `out_r${kernel.choices.id}`, role: "output", dtype, approximate }),
    text,
    tile.shape,
    kernel,
  );
}
