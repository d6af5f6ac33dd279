import { BYTES_PER_ELEMENT, type DType } from "../abi/types.js";
import { CompileError } from "../ir/diagnostics.js";
import { elementCount } from "../ir/types.js";
import type { HostArray } from "../tools/host-array.js";

const MAGIC = "\x93NUMPY";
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

type Refuse = (problem: string, help?: string) => never;

/** Reads versions 1 to 3 of the format, in either byte order. */
export function decodeNpy(file: Uint8Array, fileName: string): HostArray {
  const refuse: Refuse = (problem, help) => {
    throw new CompileError(`${fileName} ${problem}`, undefined, help);
  };
  const { header, data } = splitHeader(file, refuse);
  const { dtype, bigEndian } = parseDescr(header, refuse);
  const shape = parseShape(header, refuse);
  // With one axis longer than 1, the two orders are the same.
  if (/['"]fortran_order['"]\s*:\s*True/.test(header) && shape.filter((size) => size > 1).length > 1) {
    refuse("is in Fortran order, and a kernel sees only the raw memory", "save np.ascontiguousarray(array) instead");
  }
  const width = BYTES_PER_ELEMENT[dtype];
  const byteLength = elementCount(shape) * width;
  if (!(data.length >= byteLength)) {
    refuse(
      `is cut short: its shape (${shape.join(", ")}) needs ${byteLength} bytes of data, and it has ${data.length}`,
    );
  }
  // The copy is aligned for any element type.
  const bytes = new Uint8Array(data.subarray(0, byteLength));
  if (bigEndian) for (let at = 0; at < byteLength; at += width) bytes.subarray(at, at + width).reverse();
  return { dtype, shape, bytes };
}

/** Writes version 1, byte for byte as `np.save` does for shapes of ordinary size. */
export function encodeNpy({ dtype, shape, bytes }: HostArray): Uint8Array {
  const descr = (BYTES_PER_ELEMENT[dtype] === 1 ? "|" : "<") + NUMPY_CODES[dtype];
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const prefixLength = MAGIC.length + 4;
  const dataStart = Math.ceil((prefixLength + dictionary.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
  const header = `${dictionary.padEnd(dataStart - prefixLength - 1)}\n`;
  const prefix = MAGIC + String.fromCharCode(1, 0, header.length & 0xff, header.length >> 8);
  return Buffer.concat([Buffer.from(prefix + header, "latin1"), bytes]);
}

function splitHeader(file: Uint8Array, refuse: Refuse): { header: string; data: Uint8Array } {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.length);
  const opening = bytes.toString("latin1", 0, MAGIC.length);
  if (opening.startsWith("PK")) {
    refuse("is a zip archive, as np.savez and torch.save write", "save each array to a file of its own with np.save");
  }
  if (opening !== MAGIC) refuse(file.length === 0 ? "is empty" : "is not a .npy file", "write it with np.save");
  if (bytes.length < 12) refuse("is cut short in its header");
  const version = bytes[MAGIC.length];
  if (version < 1 || version > 3) refuse(`has version ${version} of the .npy format; tilec reads 1 to 3`);
  const [start, length] = version === 1 ? [10, bytes.readUInt16LE(8)] : [12, bytes.readUInt32LE(8)];
  if (start + length > bytes.length) refuse("is cut short in its header");
  return { header: bytes.toString("latin1", start, start + length), data: file.subarray(start + length) };
}

function parseDescr(header: string, refuse: Refuse): { dtype: DType; bigEndian: boolean } {
  if (/['"]descr['"]\s*:\s*\[/.test(header)) refuse("holds records", "save each field as an array of its own");
  const match = /['"]descr['"]\s*:\s*['"]([<>|=]?)([\w[\]]{1,16})['"]/.exec(header);
  if (!match) return refuse("has a damaged header: it names no element type");
  const [, order, code] = match;
  const dtype = (Object.keys(NUMPY_CODES) as DType[]).find((candidate) => NUMPY_CODES[candidate] === code);
  if (dtype) return { dtype, bigEndian: order === ">" };
  const help = /^V[12]$/.test(code)
    ? "save the bits: array.view(np.uint16) for bfloat16, array.view(np.uint8) for float8"
    : "convert it to floats, integers or bools with array.astype";
  return refuse(`has elements of NumPy's type '${code}', which no kernel can take`, help);
}

function parseShape(header: string, refuse: Refuse): number[] {
  const tuple = /['"]shape['"]\s*:\s*\(([^()]{0,1024})\)/.exec(header)?.[1];
  const sizes = tuple?.split(",").map((size) => size.trim());
  if (sizes?.at(-1) === "") sizes.pop();
  // Python 2 wrote its long integers as 3L.
  if (!sizes?.every((size) => /^\d{1,15}L?$/.test(size))) return refuse("has a damaged header: it gives no shape");
  return sizes.map((size) => Number.parseInt(size, 10));
}
