/** Loads, stores, atomics and pointers in variables. */
import type { DType } from "../../src/abi/types.js";
import { INITIAL_FLOAT_BOUND } from "../sample.js";
import { address, scalarIndex } from "./addresses.js";
import { converted, expression, limited, literal, type Wanted } from "./expressions.js";
import type { Kernel, KernelArray, Pointer, Role } from "./kernel.js";
import { anyValue, castText, type Expression, isFloat, sameShape, shapeText, type Tile } from "./types.js";

/** Floats that may be read back are kept this small. */
const STORED_BOUND = 60;

const boundIn = (role: Role, dtype: DType): number =>
  isFloat(dtype) ? (role === "input" ? INITIAL_FLOAT_BOUND : STORED_BOUND) : Infinity;

function someArray(role: Role, dtype: DType, kernel: Kernel): KernelArray {
  return kernel.array({ name: `${role}_${dtype}${kernel.choices.pick(["", "", "_b"])}`, role, dtype });
}

const readableRole = ({ choices }: Kernel): Role => (choices.chance(0.3) ? "scratch" : "input");
const maskArgument = (mask: string | undefined): string => (mask ? `, mask=${mask}` : "");

function loadText(pointers: string, mask: string | undefined, { dtype, shape }: Tile, kernel: Kernel): string {
  const other = mask && kernel.choices.pick(["0", "literal", "tile", kernel.options.forTriton ? "0" : "none"]);
  if (!other || other === "none") return `tl.load(${pointers}${maskArgument(mask)})`;
  const tile = (): string => limited({ dtype, shape, depth: 0 }, INITIAL_FLOAT_BOUND, kernel).text;
  const value = other === "tile" ? tile() : other === "literal" && dtype !== "i1" ? kernel.choices.int(1, 8) : 0;
  return `tl.load(${pointers}, mask=${mask}, other=${value})`;
}

export function load({ dtype, shape, depth }: Wanted, kernel: Kernel): Expression {
  const array = someArray(readableRole(kernel), dtype, kernel);
  const { pointers, mask } = address(
    array,
    { shape, distinct: false, masked: kernel.choices.chance(0.6), depth: depth - 1 },
    kernel,
  );
  return { text: loadText(pointers, mask, { dtype, shape }, kernel), bound: boundIn(array.role, dtype) };
}

export function loadFp8({ dtype, shape }: Wanted, kernel: Kernel): Expression {
  const array = someArray("input", kernel.choices.pick(["fp8e5", "fp8e4nv"]), kernel);
  const { pointers } = address(array, { shape, distinct: false, masked: false, depth: 0 }, kernel);
  return { text: castText(`tl.load(${pointers})`, dtype), bound: INITIAL_FLOAT_BOUND };
}

export function loadBlock({ dtype, shape }: Wanted, kernel: Kernel): Expression {
  const array = someArray("input", dtype, kernel);
  const whole = shape.map((size) => kernel.choices.int(1, 2 * size));
  const strides = whole.map((_, axis) => whole.slice(axis + 1).reduce((product, size) => product * size, 1));
  kernel.reach(array, whole[0] * strides[0] - 1);
  const tuple = (items: readonly (string | number)[]): string => `(${items.join(", ")},)`;
  const [sizes, steps] = [whole, strides].map((numbers) => tuple(numbers.map((number) => kernel.integer(number))));
  const offsets = tuple(shape.map((size) => `tl.cast(${scalarIndex(kernel, [size, 1]).text}, tl.int32)`));
  const axes = [...shape.keys()];
  const block = `tl.make_block_ptr(${kernel.origin(array)}, ${sizes}, ${steps}, ${offsets}, ${tuple(shape)}, ${tuple(axes.toReversed())})`;
  return {
    text: `tl.load(${block}, boundary_check=${tuple(axes)}, padding_option="zero")`,
    bound: boundIn("input", dtype),
  };
}

export const pointersOfShape = ({ shape }: Tile, kernel: Kernel): Pointer[] =>
  kernel.scope.pointers.filter((pointer) => sameShape(pointer.shape, shape));

function someMask({ shape }: Tile, kernel: Kernel): string | undefined {
  return kernel.choices.chance(0.5) ? expression({ dtype: "i1", shape, depth: 1 }, kernel).text : undefined;
}

export function loadThrough(pointer: Pointer, dtype: DType, kernel: Kernel): Expression {
  const text = loadText(pointer.name, someMask(pointer, kernel), pointer, kernel);
  return converted({ text, bound: boundIn(pointer.role, pointer.dtype) }, pointer.dtype, dtype, kernel);
}

/** Triton's threads see each other's stores only across a barrier. */
function emitWrite(line: string, role: Role, kernel: Kernel): void {
  const needsBarriers = kernel.options.forTriton && role !== "shared";
  if (needsBarriers) kernel.emit("tl.debug_barrier()");
  kernel.emit(line);
  if (needsBarriers) kernel.emit("tl.debug_barrier()");
}

/** For Triton, loads must be done before the barrier that precedes a write. */
function settle(text: string, role: string, kernel: Kernel): string {
  if (!kernel.options.forTriton || !text.includes("tl.load")) return text;
  const name = `${role}${kernel.choices.id}`;
  kernel.emit(`${name} = ${text}`);
  return name;
}

function emitStore(role: Role, pointers: string, value: string, mask: string | undefined, kernel: Kernel): void {
  const operands = `${settle(pointers, "where", kernel)}, ${settle(value, "what", kernel)}`;
  emitWrite(`tl.store(${operands}${maskArgument(mask && settle(mask, "when", kernel))})`, role, kernel);
}

export function storeTo(array: KernelArray, value: string, shape: Tile["shape"], kernel: Kernel): void {
  const masked = kernel.choices.chance(array.role === "output" ? 0.4 : 0.6);
  const { pointers, mask } = address(array, { shape, distinct: true, masked, depth: 1 }, kernel);
  emitStore(array.role, pointers, value, mask, kernel);
}

export function storeScratch(wanted: Wanted, kernel: Kernel): void {
  const array = someArray("scratch", wanted.dtype, kernel);
  storeTo(array, limited(wanted, STORED_BOUND, kernel).text, wanted.shape, kernel);
}

export function storeThrough(pointer: Pointer, kernel: Kernel): void {
  const value = limited({ ...pointer, depth: 2 }, STORED_BOUND, kernel);
  emitStore(pointer.role, pointer.name, value.text, someMask(pointer, kernel), kernel);
}

/** Pointers into some array that suits `pointer`, which from now on may point there. */
export function retarget(pointer: Pointer, kernel: Kernel): string {
  const array = someArray(pointer.role, pointer.dtype, kernel);
  const access = { shape: pointer.shape, distinct: pointer.role === "scratch", masked: false, depth: 0 };
  const { pointers, highest } = address(array, access, kernel);
  pointer.targets.set(array, Math.max(highest, pointer.targets.get(array) ?? 0));
  return pointers;
}

export function declarePointer({ dtype, shape }: Tile, kernel: Kernel): Pointer {
  return kernel.choices.part("pointer", () => {
    const pointer = {
      name: `p${kernel.choices.id}`,
      role: readableRole(kernel),
      dtype,
      shape,
      targets: new Map(),
      travel: 0,
    };
    const first = retarget(pointer, kernel);
    // Lanes from two patterns could collide, so pointers that may be stored through are chosen as a whole.
    const condition = (): string =>
      expression({ dtype: "i1", shape: pointer.role === "input" ? shape : [], depth: 1 }, kernel).text;
    kernel.emit(
      `${pointer.name} = ${kernel.choices.chance(0.1) ? `tl.where(${condition()}, ${first}, ${retarget(pointer, kernel)})` : first}`,
    );
    kernel.pointers.push(pointer);
    kernel.scope.pointers.push(pointer);
    return pointer;
  });
}

export function advance(pointer: Pointer, kernel: Kernel): void {
  const step = kernel.choices.pick([pointer.shape.at(-1) ?? 1, 1, 3, 16]);
  const isPerLane = pointer.role === "input" && pointer.shape.length === 1 && kernel.choices.chance(0.15);
  pointer.travel += step * kernel.scope.trips;
  const distance = kernel.integer(step * kernel.spacing(pointer.role));
  kernel.emit(`${pointer.name} += ${isPerLane ? `tl.arange(0, ${pointer.shape[0]}) % 2 * ` : ""}${distance}`);
}

/** From all programs at once, onto elements that may repeat. */
export function sharedAtomic({ shape, depth }: Wanted, kernel: Kernel): void {
  const dtype = kernel.choices.pick(["i32", "fp32", "u32"]);
  const kind = kernel.choices.pick(["add", "max", "min", ...(isFloat(dtype) ? [] : ["and", "or", "xor"])]);
  const array = kernel.array({ name: `${kind}_${dtype}`, role: "shared", dtype });
  const { pointers, mask } = address(
    array,
    { shape, distinct: false, masked: kernel.choices.chance(0.6), depth: 1 },
    kernel,
  );
  const value = limited({ dtype, shape, depth }, 4, kernel);
  kernel.emit(`tl.atomic_${kind}(${pointers}, ${value.text}${maskArgument(mask)})`);
}

/** On elements of the program's own, so that the old values are certain. They go to `name`. */
export function ownAtomic(name: string, { shape, depth }: Wanted, kernel: Kernel): Expression {
  const kind = kernel.choices.pick(["add", "xchg", "max", "xor", "cas"]);
  const { pointers } = address(
    someArray("scratch", "i32", kernel),
    { shape, distinct: true, masked: false, depth: 0 },
    kernel,
  );
  const value = settle(expression({ dtype: "i32", shape, depth }, kernel).text, "what", kernel);
  const expected = kind === "cas" ? `tl.full(${shapeText(shape)}, ${literal("i32", kernel).text}, tl.int32), ` : "";
  emitWrite(`${name} = tl.atomic_${kind}(${pointers}, ${expected}${value})`, "scratch", kernel);
  return anyValue(name);
}
