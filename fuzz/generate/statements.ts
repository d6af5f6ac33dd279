/** Assignments, stores and control flow. */
import { plusEdited } from "./edits.js";
import { expression, limit, limited, type Wanted } from "./expressions.js";
import { type Form, type Kernel, type Variable, writeSomeForm } from "./kernel.js";
import { loop } from "./loops.js";
import {
  advance,
  declarePointer,
  loadThrough,
  ownAtomic,
  retarget,
  sharedAtomic,
  storeScratch,
  storeThrough,
  storeTo,
} from "./memory.js";
import { observeRounded } from "./rounding.js";
import { dotOperands } from "./tiles.js";
import { type Expression, exactLimit, isFloat, shapeText, typeText } from "./types.js";

const MAX_NESTING = 3;
const MAX_TRIPS = 16;

function someTile(kernel: Kernel): Wanted {
  const { choices, scope } = kernel;
  return choices.part("tile", () => {
    const depth = choices.pick([1, 0, 1, 2, 2, 3]);
    const dtype = kernel.someType();
    const isFamiliar = choices.chance(0.5) && scope.variables.length > 0;
    return { dtype, depth, shape: isFamiliar ? choices.pickNamed(scope.variables).shape : kernel.someShape() };
  });
}

/** `headroom` is what may be added to a float later on. */
function declare(
  name: string,
  { dtype, shape }: Wanted,
  { bound }: Expression,
  headroom: number,
  kernel: Kernel,
): void {
  const assignable = Math.max(bound, 8);
  kernel.scope.variables.push({ name, dtype, shape, assignable, bound: assignable + headroom });
}

export function observe({ name, dtype, shape }: Variable, kernel: Kernel): void {
  storeTo(kernel.array({ name: `out_${name}`, role: "output", dtype }), name, shape, kernel);
}

/** Each is given a tile of values from -4 to 4, and is well conditioned there. */
const INEXACT = [
  "tl.exp(X)",
  "tl.exp2(X) / 3.0",
  "tl.log(X + 6.0)",
  "tl.log2(X + 6.0)",
  "tl.sqrt(X + 4.0)",
  "tl.rsqrt(X + 5.0)",
  "tl.sin(X) + tl.cos(X * 3.0)",
  "X * tl.erf(X)",
  "tl.sigmoid(X)",
  "tl.div_rn(X, tl.sqrt_rn(X + 7.0))",
];
const SOFTMAX = "tl.exp(X - tl.max(X, -1, keep_dims=True)) / tl.sum(tl.exp(X), -1, keep_dims=True)";

function observeInexact(kernel: Kernel): void {
  const wanted = { ...someTile(kernel), dtype: "fp32" } as const;
  const name = `x${kernel.choices.id}`;
  kernel.emit(`${name} = ${limited(wanted, 64, kernel).text} * 0.0625`);
  const formula = kernel.choices.pick([...INEXACT, ...(wanted.shape.length > 0 ? [SOFTMAX, SOFTMAX] : [])]);
  const array = kernel.array({ name: `out_${name}`, role: "output", dtype: "fp32", approximate: true });
  storeTo(array, formula.replaceAll("X", name), wanted.shape, kernel);
}

function assign(kernel: Kernel): void {
  const variable = kernel.choices.pickNamed(kernel.scope.variables);
  const wanted = { ...variable, depth: kernel.choices.pick([1, 2]) };
  const operator = isFloat(variable.dtype)
    ? "="
    : kernel.choices.pick(["=", "^=", ...(variable.dtype === "i1" ? [] : ["+=", "+="])]);
  kernel.emit(`${variable.name} ${operator} ${limited(wanted, variable.assignable, kernel).text}`);
}

/** A few statements, and one that lets their work outlive the block. */
function blockBody(kernel: Kernel): void {
  statements([0, 2], kernel);
  kernel.choices.part("last", () =>
    kernel.scope.variables.length > 0 && kernel.choices.chance(0.7)
      ? assign(kernel)
      : storeScratch(someTile(kernel), kernel),
  );
}

/** The loop of most real kernels: it moves pointers along, and adds up what it finds there, or their product. */
function accumulate(kernel: Kernel): void {
  const { choices } = kernel;
  const isDot = choices.chance(0.5);
  const dtype = choices.pick(["fp32", "fp32", "fp32", "i32"]);
  const wanted = { dtype, shape: isDot ? kernel.someShape(2) : kernel.someShape(), depth: 1 };
  const dot = isDot ? dotOperands(wanted, kernel) : undefined;
  const pointers = (dot?.shapes ?? [wanted.shape]).map((shape) =>
    declarePointer({ dtype: dot?.dtype ?? kernel.someType(), shape }, kernel),
  );
  const name = `sum${choices.id}`;
  kernel.emit(`${name} = tl.zeros(${shapeText(wanted.shape)}, ${typeText(dtype)})`);
  const headroom = exactLimit(dtype) / 2;
  declare(name, wanted, { text: name, bound: isFloat(dtype) ? 0 : Infinity }, headroom, kernel);
  loop(kernel, () => {
    statements([0, 1], kernel);
    const most = headroom / kernel.scope.trips;
    const [a, b] = pointers.map((pointer) => loadThrough(pointer, dot?.dtype ?? dtype, kernel));
    if (dot) {
      const [left, right] = [a, b].map((operand) => limit(operand, dot.dtype, Math.sqrt(most / dot.inner)).text);
      const isInPlace = choices.chance(0.5) && dtype === "fp32";
      kernel.emit(isInPlace ? `${name} = tl.dot(${left}, ${right}, ${name})` : `${name} += tl.dot(${left}, ${right})`);
    } else
      kernel.emit(
        `${name} += ${limit(a, dtype, Math.sqrt(most)).text} * ${limited(wanted, Math.sqrt(most), kernel).text}`,
      );
    for (const pointer of pointers) advance(pointer, kernel);
  });
}

const test = (kernel: Kernel): string =>
  expression({ dtype: "i1", shape: [], depth: kernel.choices.int(0, 2) }, kernel).text;

function form(
  weight: number,
  write: (kernel: Kernel) => void,
  applies: (kernel: Kernel) => boolean = () => true,
): Form<undefined, void> {
  return { weight: (_, kernel) => (applies(kernel) ? weight : 0), write: (_, kernel) => write(kernel) };
}

const mayNest = ({ scope }: Kernel): boolean => scope.depth < MAX_NESTING;
const mayLoop = (kernel: Kernel): boolean => mayNest(kernel) && kernel.scope.trips * 4 <= MAX_TRIPS;
const hasPointers = ({ scope }: Kernel): boolean => scope.pointers.length > 0;
const scratchPointers = ({ scope }: Kernel): Kernel["pointers"] =>
  scope.pointers.filter(({ role }) => role === "scratch");

function define(kernel: Kernel): void {
  const [name, wanted] = [`v${kernel.choices.id}`, someTile(kernel)];
  const value = expression(wanted, kernel);
  kernel.emit(`${name} = ${value.text}`);
  declare(name, wanted, value, 0, kernel);
}

function defineByAtomic(kernel: Kernel): void {
  const [name, wanted] = [`v${kernel.choices.id}`, { ...someTile(kernel), dtype: "i32" } as const];
  declare(name, wanted, ownAtomic(name, wanted, kernel), 0, kernel);
}

function defineByEdited(kernel: Kernel): void {
  const [name, wanted] = [`v${kernel.choices.id}`, { ...someTile(kernel), dtype: "i32" } as const];
  const value = expression(wanted, kernel);
  kernel.emit(`${name} = ${plusEdited(value.text, kernel)}`);
  declare(name, wanted, value, 0, kernel);
}

function branch(kernel: Kernel): void {
  kernel.block(`if ${test(kernel)}:`, undefined, () => blockBody(kernel));
  if (kernel.choices.chance(0.5)) kernel.block("else:", undefined, () => blockBody(kernel));
}

function movePointer(kernel: Kernel): void {
  const pointer = kernel.choices.pickNamed(kernel.scope.pointers);
  if (kernel.choices.chance(0.4)) kernel.emit(`${pointer.name} = ${retarget(pointer, kernel)}`);
  else advance(pointer, kernel);
}

const STATEMENT_FORMS = {
  define: form(10, define),
  assign: form(2, assign, ({ scope }) => scope.variables.length > 0),
  store: form(4, (kernel) => storeScratch(someTile(kernel), kernel)),
  inexact: form(1, observeInexact),
  rounded: form(2.5, (kernel) => observeRounded({ ...someTile(kernel), dtype: kernel.someType(isFloat) }, kernel)),
  edited: form(1, defineByEdited, ({ edit, options }) => !edit && !options.forTriton),
  loop: form(2.5, (kernel) => loop(kernel, () => blockBody(kernel)), mayLoop),
  accumulate: form(1.5, accumulate, mayLoop),
  branch: form(2, branch, mayNest),
  earlyReturn: form(
    0.3,
    (kernel) => kernel.block(`if ${test(kernel)}:`, undefined, () => kernel.emit("return")),
    ({ scope }) => scope.depth === 0,
  ),
  pointer: form(1.5, (kernel) => declarePointer(someTile(kernel), kernel)),
  movePointer: form(4, movePointer, hasPointers),
  storeThrough: form(
    4,
    (kernel) => storeThrough(kernel.choices.pickNamed(scratchPointers(kernel)), kernel),
    (kernel) => scratchPointers(kernel).length > 0,
  ),
  sharedAtomic: form(0.7, (kernel) => sharedAtomic(someTile(kernel), kernel)),
  ownAtomic: form(0.4, defineByAtomic),
};

export function statements(count: readonly [number, number], kernel: Kernel): void {
  kernel.choices.list("statement", count, () => writeSomeForm(STATEMENT_FORMS, undefined, kernel));
}
