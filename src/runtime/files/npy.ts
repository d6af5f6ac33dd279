// NumPy's format for one array: a header that is a Python dictionary, then the data.
import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import type { Shape } from "../api.js";
import { lengthOf } from "../device/shapes.js";
import { roundUp } from "../numbers.js";
import { type HostArray, refuse, type Source, viewOf } from "./source.js";

export const NPY_MAGIC = "\x93NUMPY";
const HEADER_ALIGNMENT = 64;

/** NumPy's kind and size for each type. It has no bf16 or fp8, so those travel as their bits. */
const NUMPY_CODES: Readonly<Record<DType, string>> = {
  fp64: "f8",
  fp32: "f4",
  fp16: "f2",
  i1: "b1",
  i8: "i1",
  i16: "i2",
  i32: "i4",
  i64: "i8",
  u8: "u1",
  u16: "u2",
  u32: "u4",
  u64: "u8",
  bf16: "u2",
  fp8e4nv: "u1",
  fp8e5: "u1",
};

/** Reads versions 1 to 3 of the format, in either byte order, and gives the array as NumPy shows it. */
export function readNpy(source: Source): HostArray {
  const { header, dataStart } = readHeader(source);
  const { dtype, bigEndian } = parseDescr(header, source);
  const shape = parseShape(header, source);
  const width = BYTES_PER_ELEMENT[dtype];
  const [byteLength, available] = [lengthOf(shape) * width, source.size - dataStart];
  if (!(available >= byteLength)) {
    const needs = `its shape (${shape.join(", ")}) needs ${byteLength} bytes of data`;
    refuse(source, `is cut short: ${needs}, and it has ${available}`);
  }
  const stored = source.read(dataStart, byteLength);
  const bytes = bigEndian ? swapBytes(stored, width) : stored;
  const isFortran = /['"]fortran_order['"]\s*:\s*True/.test(header);
  return { dtype, shape, bytes: isFortran ? toRowMajor(bytes, shape, width) : bytes };
}

function swapBytes(bytes: Uint8Array, width: number): Uint8Array {
  return bytes.map((_, index) => bytes[index ^ (width - 1)]);
}

/** In Fortran order, which is what saving a transpose gives, the first axis varies fastest. */
function toRowMajor(bytes: Uint8Array, shape: Shape, width: number): Uint8Array {
  const result = new Uint8Array(bytes.length);
  let to = 0;
  const copy = (axis: number, from: number, stride: number): void => {
    if (axis === shape.length) for (let byte = 0; byte < width; byte++) result[to++] = bytes[from + byte];
    else for (let index = 0; index < shape[axis]; index++) copy(axis + 1, from + index * stride, stride * shape[axis]);
  };
  if (bytes.length > 0) copy(0, 0, width);
  return result;
}

/** Writes version 1, byte for byte as `np.save` does for shapes of ordinary size. */
export function encodeNpy({ dtype, shape, bytes }: HostArray): Uint8Array {
  const descr = (BYTES_PER_ELEMENT[dtype] === 1 ? "|" : "<") + NUMPY_CODES[dtype];
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const prefixLength = NPY_MAGIC.length + 4;
  const dataStart = roundUp(prefixLength + dictionary.length + 1, HEADER_ALIGNMENT);
  const header = `${dictionary.padEnd(dataStart - prefixLength - 1)}\n`;
  const prefix = NPY_MAGIC + String.fromCharCode(1, 0, header.length & 0xff, header.length >> 8);
  const file = new Uint8Array(dataStart + bytes.length);
  file.set(Array.from(prefix + header, (character) => character.charCodeAt(0)));
  file.set(bytes, dataStart);
  return file;
}

function readHeader(source: Source): { header: string; dataStart: number } {
  const prefix = source.read(0, 12);
  if (!String.fromCharCode(...prefix).startsWith(NPY_MAGIC)) refuse(source, "is not a .npy file");
  if (prefix.length < 12) refuse(source, "is cut short in its header");
  const [version, view] = [prefix[NPY_MAGIC.length], viewOf(prefix)];
  if (version < 1 || version > 3) refuse(source, `has version ${version} of the .npy format`, "tilec reads 1 to 3");
  const [start, length] = version === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  if (start + length > source.size) refuse(source, "is cut short in its header");
  return { header: new TextDecoder().decode(source.read(start, length)), dataStart: start + length };
}

function parseDescr(header: string, source: Source): { dtype: DType; bigEndian: boolean } {
  if (/['"]descr['"]\s*:\s*\[/.test(header)) refuse(source, "holds records", "save each field as an array of its own");
  const match = /['"]descr['"]\s*:\s*['"]([<>|=]?)([\w[\]]{1,16})['"]/.exec(header);
  if (!match) return refuse(source, "has a damaged header: it names no element type");
  const [, order, code] = match;
  const dtype = (Object.keys(NUMPY_CODES) as DType[]).find((candidate) => NUMPY_CODES[candidate] === code);
  if (dtype) return { dtype, bigEndian: order === ">" };
  const help = /^(V[12]|f1)$/.test(code)
    ? "save the bits: array.view(np.uint16) for bfloat16, array.view(np.uint8) for float8"
    : "convert it to floats, integers or bools with array.astype";
  return refuse(source, `has elements of NumPy's type '${code}', which no kernel can take`, help);
}

function parseShape(header: string, source: Source): number[] {
  const tuple = /['"]shape['"]\s*:\s*\(([^()]{0,1024})\)/.exec(header)?.[1];
  const sizes = tuple?.split(",").map((size) => size.trim());
  if (sizes?.at(-1) === "") sizes.pop();
  // Python 2 wrote its long integers as 3L.
  if (!sizes?.every((size) => /^\d{1,15}L?$/.test(size)))
    return refuse(source, "has a damaged header: it gives no shape");
  return sizes.map((size) => Number.parseInt(size, 10));
}
