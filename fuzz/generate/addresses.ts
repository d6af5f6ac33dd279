/** Offsets and masks. The range of every offset is known, so each array can be made just large enough. */
import { expression } from "./expressions.js";
import { type Form, type Kernel, type KernelArray, writeSomeForm } from "./kernel.js";
import { along, type Index, type Shape } from "./types.js";

/** The index along one axis. At any one time, its lanes lie within `span` of each other. */
interface AxisIndex extends Index {
  readonly span: number;
}

interface Axis {
  readonly size: number;
  readonly lanes: string;
  /** No two lanes may be equal, as a store needs. */
  readonly distinct: boolean;
  readonly depth: number;
}

/** A scalar that is not negative: a number, or a multiple of a program id or loop counter. */
export function scalarIndex(kernel: Kernel, factors: readonly number[]): Index {
  const { choices, scope } = kernel;
  return choices.part("index", () => {
    if (!choices.chance(0.7)) {
      const value = choices.int(0, 9);
      return { text: kernel.integer(value), low: value, high: value };
    }
    const counter =
      scope.counters[scope.counters.length - 1 - Math.min(choices.pick([0, 0, 1, 2, 3]), scope.counters.length - 1)];
    const factor = choices.pick(factors);
    const text = choices.chance(0.15) ? `tl.cast(${counter.text}, tl.int64)` : counter.text;
    return {
      text: factor === 1 ? text : `${text} * ${kernel.integer(factor)}`,
      low: counter.low * factor,
      high: counter.high * factor,
    };
  });
}

const within = (text: string, low: number, high: number): AxisIndex => ({ text, low, high, span: high - low + 1 });
const ifRepeatsAllowed =
  (weight: number) =>
  ({ distinct }: Axis): number =>
    distinct ? 0 : weight;

const AXIS_FORMS: Readonly<Record<string, Form<Axis, AxisIndex>>> = {
  plain: { weight: () => 8, write: ({ size, lanes }) => within(lanes, 0, size - 1) },
  shifted: {
    weight: () => 8,
    write({ size, lanes }, kernel) {
      const start = scalarIndex(kernel, [size, 1]);
      const back = kernel.choices.chance(0.3 * kernel.style.oddness) ? kernel.choices.pick([1, 3]) : 0;
      const text = `(${start.text} + ${lanes}${back ? ` - ${back}` : ""})`;
      return { text, low: start.low - back, high: start.high - back + size - 1, span: size };
    },
  },
  reversed: {
    weight: () => 1,
    write: ({ size, lanes }, kernel) => within(`(${kernel.integer(size - 1)} - ${lanes})`, 0, size - 1),
  },
  wrapped: {
    weight: () => 2,
    write({ size, lanes, distinct }, kernel) {
      const modulus = kernel.choices.int(distinct ? size : 1, 3 * size);
      return within(
        `((${scalarIndex(kernel, [size, 1]).text} + ${lanes}) % ${kernel.integer(modulus)})`,
        0,
        modulus - 1,
      );
    },
  },
  wrappedNegative: {
    weight: ifRepeatsAllowed(0.5),
    write({ size, lanes }, kernel) {
      const [back, modulus] = [kernel.choices.int(1, size), kernel.choices.int(1, size + 2)];
      return within(`((${lanes} - ${kernel.integer(back)}) % ${kernel.integer(modulus)})`, 1 - modulus, modulus - 1);
    },
  },
  flattened: {
    weight: () => 1.5,
    write({ size, lanes }, kernel) {
      const start = scalarIndex(kernel, [size]);
      const row = kernel.choices.pick([2, 3, 4, 8, 12, 16]);
      const [flat, width, pitch] = [`(${start.text} + ${lanes})`, kernel.integer(row), row + kernel.choices.int(0, 4)];
      const rows = Math.floor((start.high + size - 1) / row) + 1;
      return within(`(${flat} % ${width} + ${flat} // ${width} * ${kernel.integer(pitch)})`, 0, rows * pitch - 1);
    },
  },
  shuffled: {
    weight: () => 0.5,
    write: ({ size, lanes }, { choices }) => within(`(${lanes} ^ ${choices.int(0, size - 1)})`, 0, size - 1),
  },
  repeated: {
    weight: ifRepeatsAllowed(1),
    write: ({ size, lanes }, kernel) =>
      within(`(${lanes} // ${kernel.integer(kernel.choices.pick([2, 3, 8]))})`, 0, size >> 1),
  },
  overflowing: {
    weight: ({ distinct, size }) => (distinct || size > 256 ? 0 : 0.3),
    write: ({ lanes }, kernel) => within(`(${lanes} + ${kernel.integer(125)}).to(tl.int8).to(tl.int32)`, -128, 127),
  },
  gathered: {
    weight: ({ distinct, depth }) => (distinct || depth <= 0 ? 0 : 2),
    write: ({ size, depth }, kernel) =>
      within(
        `(${expression({ dtype: kernel.choices.pick(["i32", "i64"]), shape: [size], depth: depth - 1 }, kernel).text} & 15)`,
        0,
        15,
      ),
  },
};

const PLAIN_FORMS = { plain: AXIS_FORMS.plain, shifted: AXIS_FORMS.shifted };

/** Limits an index by comparisons. The lanes that they switch off may then lie outside the array. */
function bounded(index: AxisIndex, subscript: string, conditions: string[], kernel: Kernel): AxisIndex {
  const { choices } = kernel;
  let { low, high } = index;
  const text = index.text + subscript;
  if (choices.chance(0.7)) {
    const end = high + 1 - choices.int(0, choices.chance(0.2) ? high + 1 - low : (high + 1 - low) >> 2);
    const [limit, last] = [kernel.integer(end), `${kernel.integer(end)} - 1`];
    conditions.push(
      choices.pick([
        `(${text} < ${limit})`,
        `(${limit} > ${text})`,
        `(${text} <= ${last})`,
        `(~(${text} >= ${limit}))`,
      ]),
    );
    high = Math.max(low, end - 1);
  }
  if (choices.chance(low < 0 ? 0.8 : 0.2 * kernel.style.oddness)) {
    low = choices.int(low, Math.min(low + 5, (low + high + 1) >> 1));
    conditions.push(`(${text} >= ${kernel.integer(low)})`);
  }
  return { ...index, low, high };
}

/**
 * Reads a flat index as the coordinates of an array, as torch.compile does, and lays those out anew. Below zero `//`
 * truncates, so the coordinates are negative too. Where lanes may repeat, a coordinate may be left out.
 */
function takenApart(flat: Index, { distinct, masked }: Access, conditions: string[], kernel: Kernel): Index[] {
  const { choices } = kernel;
  const coordinates: AxisIndex[] = [];
  let divisor = 1;
  const quotient = (): string => (divisor === 1 ? flat.text : `${flat.text} // ${kernel.integer(divisor)}`);
  for (let left = choices.pick([1, 1, 2, 3]); left > 0; left--) {
    const size = choices.pick([4, 2, 3, 7, 8, 12, 16, 32, 49, 56, 64, 96]);
    coordinates.unshift(within(`(${quotient()} % ${kernel.integer(size)})`, flat.low < 0 ? 1 - size : 0, size - 1));
    divisor *= size;
    if (divisor > flat.high - flat.low) break;
  }
  coordinates.unshift(within(`(${quotient()})`, Math.trunc(flat.low / divisor), Math.trunc(flat.high / divisor)));
  const kept = coordinates.filter((_, index) => distinct || index === 0 || !choices.chance(0.25));
  const limited = kept.map((index) => {
    const text = choices.chance(0.2) ? `${index.text}.to(tl.int64)` : index.text;
    return masked && choices.chance(0.3) ? bounded({ ...index, text }, "", conditions, kernel) : index;
  });
  return stridesFor(limited, distinct, kernel).map((stride, axis) => scaled(limited[axis], stride, kernel));
}

function scaled({ text, low, high }: Index, stride: number, kernel: Kernel): Index {
  const factor = stride === 1 && !kernel.choices.chance(0.3) ? "" : ` * ${kernel.integer(stride)}`;
  const ends = [low * stride, high * stride];
  return { text: text + factor, low: Math.min(...ends), high: Math.max(...ends) };
}

const sumOf = (terms: readonly Index[]): Index => ({
  text: `(${terms.map(({ text }) => text).join(" + ")})`,
  low: terms.reduce((sum, { low }) => sum + low, 0),
  high: terms.reduce((sum, { high }) => sum + high, 0),
});

export interface Access {
  readonly shape: Shape;
  readonly distinct: boolean;
  readonly masked: boolean;
  readonly depth: number;
}

export interface Address {
  readonly pointers: string;
  readonly mask: string | undefined;
  readonly highest: number;
}

/** Strides that keep the lanes apart, in some order of the axes, at times with gaps or backwards. */
function stridesFor(
  indices: readonly AxisIndex[],
  distinct: boolean,
  { choices, style: { oddness } }: Kernel,
): number[] {
  const strides = indices.map(() => 0);
  const innermostFirst = choices.chance(0.25) ? [...indices.keys()] : [...indices.keys()].reverse();
  let next = choices.chance(0.15 * oddness) ? choices.pick([2, 3]) : 1;
  for (const axis of innermostFirst) {
    const stride = !distinct && choices.chance(0.1 * oddness) ? choices.pick([0, 1, 2, 5]) : next;
    strides[axis] = choices.chance(0.08 * oddness) ? 0 - stride : stride;
    next =
      next * Math.min(indices[axis].span, distinct ? Infinity : 64) +
      (choices.chance(0.1 + 0.3 * oddness) ? choices.pick([1, 16]) : 0);
  }
  return strides;
}

export function address(array: KernelArray, access: Access, kernel: Kernel): Address {
  const { choices } = kernel;
  const { shape, distinct, masked, depth } = access;
  return choices.part("address", () => {
    const conditions: string[] = [];
    const indices = shape.map((size, axis) =>
      choices.part("axis", () => {
        const lanes = `tl.arange(0, ${size})${choices.chance(0.08) ? ".to(tl.int64)" : ""}`;
        const index = writeSomeForm(
          choices.chance(kernel.style.oddness) ? AXIS_FORMS : PLAIN_FORMS,
          { size, lanes, distinct, depth },
          kernel,
        );
        return masked ? bounded(index, along(axis, shape.length), conditions, kernel) : index;
      }),
    );
    let terms = stridesFor(indices, distinct, kernel).map((stride, axis) =>
      scaled({ ...indices[axis], text: indices[axis].text + along(axis, shape.length) }, stride, kernel),
    );
    if (shape.length > 0 && choices.chance(kernel.style.flatness)) {
      const back = choices.chance(0.2) ? choices.pick([1, 5, 32, 100]) : 0;
      const flat = sumOf(back ? [...terms, { text: kernel.integer(-back), low: -back, high: -back }] : terms);
      terms = choices.part("coordinates", () => takenApart(flat, access, conditions, kernel));
    }
    if (choices.chance(shape.length === 0 ? 0.9 : 0.3)) terms.unshift(scalarIndex(kernel, [1, 3, 16]));
    const lowest = sumOf(terms).low;
    if (lowest < 0) terms.push({ text: kernel.integer(-lowest), low: -lowest, high: -lowest });
    if (masked && choices.chance(0.1 + 0.2 * kernel.style.oddness))
      conditions.push(expression({ dtype: "i1", shape: choices.chance(0.8) ? shape : [], depth }, kernel).text);

    const highest = sumOf(terms).high;
    kernel.reach(array, highest);
    const mask = conditions.join(" & ") || undefined;
    return {
      pointers: `(${kernel.origin(array)} + ${offsetText(terms, mask, kernel.spacing(array.role), kernel)})`,
      mask,
      highest,
    };
  });
}

function offsetText(terms: readonly Index[], mask: string | undefined, spacing: number, { choices }: Kernel): string {
  const sum = terms.map(({ text }) => text).join(" + ") || "0";
  if (spacing > 1) return `(${sum}) * ${spacing}`;
  if (mask && terms.length > 0 && choices.chance(0.05))
    return `tl.where(${mask}, ${sum}, ${choices.pick([400000000, -100000000])})`;
  return choices.chance(0.5) ? `(${sum})` : sum;
}
