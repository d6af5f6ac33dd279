// Runs every function of libdevice on each target, and holds it to the bound that docs/numerics.md gives.
// TILEC_SAMPLES sets the number of arguments, and has each worst error printed.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { seededRandom } from "../../fuzz/choices.js";
import type { DType } from "../../src/abi/types.js";
import { load } from "../../src/driver/index.js";
import { fromBits, type Lane, toLane, typeOfDType } from "../../src/ir/index.js";
import { EXTERN_FUNCTIONS, type ExternFunction } from "../../src/ir/libdevice.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import { readProjectFile } from "../support/files.js";
import { machineHas } from "../support/machine.js";

const SAMPLES = Number(process.env.TILEC_SAMPLES ?? 4096);
const COLUMNS = ["wasm fp32", "webgpu fp32", "wasm fp64"];

/** A function that the page's table does not name is exact, or correctly rounded. */
const BOUNDS = new Map(
  Array.from(readProjectFile("docs/numerics.md").matchAll(/^\| (`.*?) \|(.*)\|$/gm)).flatMap(([, names, cells]) =>
    Array.from(names.matchAll(/`(\w+)`/g), ([, name]) => [name, cells.split("|").map((cell) => cell.trim())] as const),
  ),
);

const SPECIAL = [0, 1, 2, 3, 0.5, 2.5, 1e-20, 1e-40, 1e-310, 88.7, 709.7, 1e10, 3.4e38, 1.7e308, Infinity]
  .flatMap((x) => [x, -x])
  .concat(NaN);
const SMALLEST_NORMAL = { fp32: 2 ** -126, fp64: 2 ** -1022 };

/** Special values in every pairing, then random bits and random numbers of ordinary sizes. */
function argumentsOf(dtype: DType, position: number): Lane[] {
  const [type, random] = [typeOfDType(dtype), seededRandom(position + 1)];
  const bits = () => BigInt.asIntN(type.bits, (BigInt(random() * 2 ** 32) << 32n) | BigInt(random() * 2 ** 32));
  return Array.from({ length: SAMPLES }, (_, index) => {
    if (type.kind === "int") return toLane(bits() >> BigInt(index % 2 ? 0 : type.bits - 1 - (index % 16) / 2), type);
    if (index < SPECIAL.length ** 2)
      return toLane(SPECIAL[Math.floor(index / SPECIAL.length ** (position % 2)) % SPECIAL.length], type);
    const range = [0, 1, 4, 30, 300, 8000][Math.floor(random() * 6)];
    // A NaN is left out, since JavaScript cannot see its sign.
    if (range === 0) return fromBits(type.bits === 64 ? bits() : Number(bits()), type) || 0;
    return toLane((2 * (random() + random() * 2 ** -32) - 1) * range, type);
  });
}

async function run(device: JitDevice, { name, operands, result }: ExternFunction, inputs: Lane[][]): Promise<Lane[]> {
  const names = operands.map((_, index) => `x${index}`);
  const source = `
import triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit
def apply(out, ${names}):
    at = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(out + at, libdevice.${name}(${names.map((x) => `tl.load(${x} + at)`)}))
`;
  const tensors = [
    device.zeros(SAMPLES, result),
    ...inputs.map((lanes, index) => device.tensor(lanes as number[], operands[index])),
  ];
  const args = Object.fromEntries(["out", ...names].map((parameter, index) => [parameter, tensors[index]]));
  await device.launch(load(source).kernel("apply").with({ verify: true }), [SAMPLES / 512], args);
  const lanes = Array.from<Lane>(await tensors[0].read());
  for (const tensor of tensors) tensor.dispose();
  return lanes.map((lane) => toLane(lane, typeOfDType(result)));
}

/** Near their roots, these are as accurate as if their value were 1. */
function hasAbsoluteError(name: string, x: Lane, target: string): boolean {
  return /^[jy][01]$/.test(name) || (name === "lgamma" && x < 3) || (target === "webgpu" && /^log2?$/.test(name));
}

const plainName = ({ name }: ExternFunction) => name.replace(/^fast_(?!divide)(\w+)f$/, "$1");

function errorInUlp(overload: ExternFunction, [x]: Lane[], actual: Lane, exact: Lane, target: string): number {
  const [name, { result }] = [plainName(overload), overload];
  const rounded = toLane(exact, typeOfDType(result));
  if (Object.is(actual, rounded) || (target === "webgpu" && actual === rounded)) return 0;
  const smallest = SMALLEST_NORMAL[result];
  if (!smallest || !Number.isFinite(actual) || !Number.isFinite(rounded) || actual === exact) return Infinity;
  const [size, isExp] = [Math.abs(exact as number), /^exp2?$/.test(name)];
  if (isExp && size < smallest && actual === 0) return 0;
  const binade = Math.floor(Math.log2(Math.max(size, hasAbsoluteError(name, x, target) ? 1 : smallest)));
  const error = Math.abs((actual as number) - (exact as number)) / 2 ** (binade - (result === "fp32" ? 23 : 52));
  return isExp && target === "webgpu" ? error - 2 * Math.abs(x as number) : error;
}

/** No native function of WGSL may be further off, given the allowances for `exp` and `log` above. */
const NATIVE_BOUND = 5;

/** What WGSL leaves open: subnormal numbers, and divisors so large that their inverse is one. */
const isBeyondWgsl = (lane: Lane) =>
  typeof lane === "number" && lane !== 0 && Number.isFinite(lane) && Math.abs(Math.log2(Math.abs(lane))) > 125;

describe.each([
  ["wasm", "strict", true],
  ["wasm", "relaxed", false],
  ["webgpu", "portable", true],
] as const)("%s, %s", (target, variant, portable) => {
  const isRunnable = target === "wasm" || machineHas.webgpu;
  let device: JitDevice;
  beforeAll(async () => {
    if (isRunnable) device = await openDevice(target, { portable, threads: 1 });
  });
  afterAll(() => device?.close());

  // A product and a sum may be rounded apart or together, so `fma` has no bound.
  const overloads = EXTERN_FUNCTIONS.filter(
    ({ name, operands, result }) =>
      !name.startsWith("fma") && (target === "wasm" || ![...operands, result].includes("fp64")),
  );

  it.runIf(isRunnable).each(overloads)("$symbol", async (overload) => {
    const inputs = overload.operands.map(argumentsOf);
    const results = await run(device, overload, inputs);
    const column = COLUMNS.indexOf(`${target} ${overload.result}`);
    const bound = BOUNDS.get(plainName(overload))?.[column] ?? "0";
    let worst = { error: 0, at: "" };
    for (const [index, actual] of results.entries()) {
      const x = inputs.map((lanes) => lanes[index]);
      const exact = overload.evaluate(...x);
      if (target === "webgpu" && [...x, exact].some(isBeyondWgsl)) continue;
      const error = errorInUlp(overload, x, actual, exact, target);
      if (error > worst.error) worst = { error, at: `at ${x.join(", ")} it is ${actual}, not ${exact}` };
    }
    if (process.env.TILEC_SAMPLES)
      console.log(`${target} ${variant} ${overload.symbol}: ${worst.error.toFixed(2)} ULP ${worst.at}`);
    expect(worst.error, worst.at).toBeLessThanOrEqual(bound === "native" ? NATIVE_BOUND : Number(bound));
  });
});
