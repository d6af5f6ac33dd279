// A .npy, .npz or .safetensors file, which is known by its first bytes and not by its name.
import { NPY_MAGIC, readNpy } from "./npy.js";
import { readNpz } from "./npz.js";
import { readSafetensors, SAFETENSORS_HEADER_START } from "./safetensors.js";
import { type Contents, type HostArray, refuse, type Source } from "./source.js";

/** The name of the array in a .npy file. It is what `np.savez` calls its first array that has none. */
const UNNAMED = "arr_0";
const NAMES_SHOWN = 8;

/** What people get in place of their data. */
const STAND_INS: readonly (readonly [RegExp, string, string?])[] = [
  [/^$/, "is empty"],
  [/^version https:\/\/git-lfs/, "is a Git LFS pointer", "fetch the data with `git lfs pull`"],
  [/^\s*<(!doctype|html)/i, "is a web page", "check the address that it came from"],
];

export function contentsOf(source: Source): Contents {
  const opening = String.fromCharCode(...source.read(0, 32));
  if (opening.startsWith(NPY_MAGIC)) return new Map([[UNNAMED, () => readNpy(source)]]);
  if (opening.startsWith("PK\x03\x04") || opening.startsWith("PK\x05\x06")) return readNpz(source);
  // No header is so long that the last byte of its length is set.
  if (opening.startsWith("\0{", SAFETENSORS_HEADER_START - 1)) return readSafetensors(source);
  const [, problem, help] = STAND_INS.find(([pattern]) => pattern.test(opening)) ?? [];
  if (problem) return refuse(source, problem, help);
  return refuse(source, "is not a .npy file, nor .npz or .safetensors", "write it with np.save");
}

/** A parameter that wants an array: the one of its own name will do, and `example` shows how to name another. */
interface Taker {
  readonly name: string;
  readonly example: string;
}

/** The array with this name, or else the file's only one. */
export function pickArray(source: Source, name: string | undefined, taker?: Taker): HostArray {
  const contents = contentsOf(source);
  const names = [...contents.keys()];
  const wanted = name ?? (names.length === 1 ? names[0] : taker?.name);
  const read = wanted === undefined ? undefined : contents.get(wanted);
  if (read) return read();
  if (names.length === 0) return refuse(source, "holds no array");
  const similar = names.filter((other) => name !== undefined && other.includes(name));
  const shown = (similar.length > 0 ? similar : names).slice(0, NAMES_SHOWN);
  const list = shown.join(", ") + (shown.length < names.length ? ` and ${names.length - shown.length} more` : "");
  if (name !== undefined) return refuse(source, `has no array '${name}'`, `it has ${list}`);
  return refuse(source, `holds several arrays: ${list}`, taker ? `name one, as in ${taker.example}` : "name one");
}
