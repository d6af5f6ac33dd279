// The length of a header in eight bytes, the header as JSON, then the data.
import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import { lengthOf } from "../device/shapes.js";
import { isCount } from "../numbers.js";
import { type Contents, type HostArray, refuse, type Source, viewOf } from "./source.js";

export const SAFETENSORS_HEADER_START = 8;

const DTYPES = new Map<unknown, DType>([
  ["F64", "fp64"],
  ["F32", "fp32"],
  ["F16", "fp16"],
  ["BF16", "bf16"],
  ["F8_E4M3", "fp8e4nv"],
  ["F8_E5M2", "fp8e5"],
  ["BOOL", "i1"],
  ["I8", "i8"],
  ["I16", "i16"],
  ["I32", "i32"],
  ["I64", "i64"],
  ["U8", "u8"],
  ["U16", "u16"],
  ["U32", "u32"],
  ["U64", "u64"],
]);

interface Entry {
  readonly dtype?: unknown;
  readonly shape?: unknown;
  readonly data_offsets?: unknown;
}

export function readSafetensors(source: Source): Contents {
  const headerLength = Number(viewOf(source.read(0, SAFETENSORS_HEADER_START)).getBigUint64(0, true));
  const dataStart = SAFETENSORS_HEADER_START + headerLength;
  if (dataStart > source.size) refuse(source, "is cut short in its header");
  const entries = Object.entries(parseHeader(source, headerLength)).filter(([name]) => name !== "__metadata__");
  return new Map(entries.map(([name, entry]) => [name, () => readEntry(source, dataStart, name, entry ?? {})]));
}

function parseHeader(source: Source, length: number): Record<string, Entry | null> {
  try {
    return JSON.parse(new TextDecoder().decode(source.read(SAFETENSORS_HEADER_START, length)));
  } catch {
    return refuse(source, "has a damaged header: it is not JSON");
  }
}

function readEntry(source: Source, dataStart: number, name: string, entry: Entry): HostArray {
  const { shape, data_offsets: offsets } = entry;
  if (!areCounts(shape) || !areCounts(offsets)) {
    return refuse(source, `has a damaged header: it gives '${name}' no shape or no place`);
  }
  const dtype =
    DTYPES.get(entry.dtype) ?? refuse(source, `holds '${name}' as ${entry.dtype}, which no kernel can take`);
  const [start, end] = offsets;
  const byteLength = lengthOf(shape) * BYTES_PER_ELEMENT[dtype];
  if (end - start !== byteLength) {
    refuse(source, `has a damaged header: the shape of '${name}' needs ${byteLength} bytes, not ${end - start}`);
  }
  if (dataStart + end > source.size) {
    refuse(source, `is cut short: '${name}' ends at byte ${dataStart + end}, and the file has ${source.size}`);
  }
  return { dtype, shape, bytes: source.read(dataStart + start, byteLength) };
}

function areCounts(value: unknown): value is number[] {
  return Array.isArray(value) && value.every(isCount);
}
