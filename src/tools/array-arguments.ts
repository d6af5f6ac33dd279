// The arrays among the arguments of a launch: read, generated or shared, and checked against the signature.
import { type DType, dtypeOf, sameBits } from "../abi/types.js";
import type { ConfiguredKernel } from "../driver/index.js";
import { CompileError, suggestName } from "../ir/index.js";
import { pickArray } from "../runtime/files/array-file.js";
import type { HostArray, Source } from "../runtime/files/source.js";
import type { ArgumentText } from "./argument.js";
import { generateArray } from "./generate.js";

/** `dtype` is what the kernel takes the bytes for. */
export interface GivenArray extends HostArray {
  readonly givenAs: DType;
}

export type FileOpener = (path: string) => Source;

type Given = ReadonlyMap<string, ArgumentText>;

export function readArrays(kernel: ConfiguredKernel, given: Given, openFile?: FileOpener): Map<string, GivenArray> {
  const owners = new Map<string, GivenArray>();
  let seed = 0;
  // In the order of the parameters, so that the order of the flags does not change the random numbers.
  for (const { name } of kernel.parameters) {
    const argument = given.get(name);
    if (argument?.kind !== "generated" && argument?.kind !== "file") continue;
    const array = argument.kind === "file" ? readArray(name, argument, openFile) : generateArray(argument.at, seed);
    if (argument.at.source.text.startsWith("randn:")) seed++;
    owners.set(name, { ...array, givenAs: array.dtype, dtype: typeFor(array.dtype, kernel, name, argument) });
  }
  const arrays = new Map(owners);
  for (const [name, argument] of given) {
    if (argument.kind !== "alias") continue;
    const array = followAlias(name, given, owners);
    typeFor(array.dtype, kernel, name, argument);
    arrays.set(name, array);
  }
  return arrays;
}

function readArray(name: string, { at, path, member }: ArgumentText & { kind: "file" }, open?: FileOpener): HostArray {
  if (!open) throw new CompileError("files cannot be read here", at, "generate the array, as in randn:1024");
  return pickArray(open(path), member, { name, example: `${path}:NAME` });
}

function followAlias(name: string, given: Given, owners: ReadonlyMap<string, GivenArray>): GivenArray {
  const start = given.get(name) as ArgumentText & { kind: "alias" };
  let target = start.of;
  for (let hops = 0, next = given.get(target); next?.kind === "alias" && hops < given.size; next = given.get(target)) {
    [target, hops] = [next.of, hops + 1];
  }
  const array = owners.get(target);
  if (array) return array;
  const help = given.has(target) ? undefined : suggestName(target, owners.keys());
  throw new CompileError(`no array is given for '${target}', so '${name}' cannot share it`, start.at, help);
}

/** NumPy has no bf16 or fp8, so their bits come as unsigned integers. */
const CARRIERS: Partial<Record<DType, DType>> = { bf16: "u16", fp8e4nv: "u8", fp8e5: "u8" };

/** The type under which a parameter takes an array of `dtype`. */
function typeFor(dtype: DType, kernel: ConfiguredKernel, name: string, { at, kind }: ArgumentText): DType {
  const wanted = dtypeOf(kernel.declaredType(name) ?? dtype);
  if (sameBits(wanted, dtype)) return dtype;
  if (CARRIERS[wanted] === dtype) return wanted;
  const help =
    kind === "generated"
      ? `write ${at.source.text.split(":", 2).join(":")}:${wanted}`
      : `convert it with ${conversionTo(wanted)}, or make the parameter *${dtype}`;
  throw new CompileError(`'${name}' is *${wanted}, and this array holds ${dtype} (${numpyName(dtype)})`, at, help);
}

function conversionTo(dtype: DType): string {
  const carrier = CARRIERS[dtype];
  return carrier ? `a cast and then view(np.${numpyName(carrier)})` : `astype(np.${numpyName(dtype)})`;
}

function numpyName(dtype: DType): string {
  return dtype === "i1"
    ? "bool"
    : dtype
        .replace(/^i/, "int")
        .replace(/^u/, "uint")
        .replace(/^(b)?fp?/, "$1float");
}
