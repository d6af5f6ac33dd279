// What a launch notices about an argument. Values that it does not tell apart share their compiled code.
import type { ArgumentFacts } from "../../abi/compiled.js";
import type { DType } from "../../abi/types.js";
import type { DeviceTensor } from "../device/tensor.js";
import { VECTOR_BYTES } from "../engine.js";

/** There is one object for each kind, so kinds can be compared with `===`. */
interface ScalarKind {
  readonly type: DType;
  readonly facts: ArgumentFacts;
}

/** Triton's own choice: it makes whole vectors provable, without compiling anew for every size. */
const DIVISOR = 16;

const kindsOf = (type: DType): readonly [plain: ScalarKind, divisible: ScalarKind] => [
  { type, facts: {} },
  { type, facts: { divisibility: DIVISOR } },
];

const [I32, I64, U64] = [kindsOf("i32"), kindsOf("i64"), kindsOf("u64")];
const ONE: ScalarKind = { type: "i32", facts: { value: 1 } };
const BIG_ONE: ScalarKind = { type: "i64", facts: { value: 1 } };
const FLOAT: ScalarKind = { type: "fp32", facts: {} };
const BOOL: ScalarKind = { type: "i1", facts: {} };

export function scalarKind(value: number | bigint | boolean): ScalarKind {
  if (typeof value === "boolean") return BOOL;
  if (typeof value === "bigint") {
    return value === 1n ? BIG_ONE : (value < 2n ** 63n ? I64 : U64)[value % BigInt(DIVISOR) === 0n ? 1 : 0];
  }
  if (value === 1) return ONE;
  if ((value | 0) === value) return I32[value % DIVISOR === 0 ? 1 : 0];
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? I64[value % DIVISOR === 0 ? 1 : 0] : FLOAT;
}

/** Whether arguments that are of one kind all have these facts, or none of them does. */
export function followsFromKind({ divisibility = DIVISOR, value = 1 }: ArgumentFacts): boolean {
  return divisibility === DIVISOR && value === 1;
}

/** `earlier` has an entry for each parameter before this one, a tensor or not. */
export function arrayFacts(tensor: DeviceTensor, earlier: readonly (DeviceTensor | undefined)[]): ArgumentFacts {
  const [sharesWith, sameAs] = [indexOfSharer(tensor, earlier), indexOfSame(tensor, earlier)];
  return {
    ...(tensor.aligned && { divisibility: VECTOR_BYTES }),
    ...(sharesWith >= 0 && { sharesWith }),
    ...(sameAs >= 0 && { sameAs }),
  };
}

/** As `arrayFacts`, in one number and without allocating. */
export function arrayFactsCode(tensor: DeviceTensor, earlier: readonly DeviceTensor[]): number {
  const sharesWith = indexOfSharer(tensor, earlier);
  const sameAs = sharesWith < 0 ? -1 : indexOfSame(tensor, earlier);
  return 2 * (sharesWith * (earlier.length + 1) + sameAs) + (tensor.aligned ? 1 : 0);
}

function indexOfSharer(tensor: DeviceTensor, earlier: readonly (DeviceTensor | undefined)[]): number {
  return earlier.findIndex((other) => other?.allocation === tensor.allocation);
}

function indexOfSame(
  { allocation, offset, dtype }: DeviceTensor,
  earlier: readonly (DeviceTensor | undefined)[],
): number {
  return earlier.findIndex(
    (other) => other?.allocation === allocation && other.offset === offset && other.dtype === dtype,
  );
}
