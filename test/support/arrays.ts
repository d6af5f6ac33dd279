import { pickArray } from "../../src/runtime/files/array-file.js";
import { sourceOf } from "../../src/runtime/files/source.js";

export function decodeNpy(file: Uint8Array, fileName: string) {
  return pickArray(sourceOf(fileName, new Uint8Array(file)), undefined);
}

/** A .safetensors file of `{ name: [dtype, shape, typed array] }`. `edit` may damage its header. */
export function safetensorsOf(arrays, edit = (header) => header) {
  const header = { __metadata__: { format: "pt" } };
  const data = [];
  let end = 0;
  for (const [name, [dtype, shape, values]] of Object.entries(arrays)) {
    header[name] = { dtype, shape, data_offsets: [end, end + values.byteLength] };
    data.push(new Uint8Array(values.buffer));
    end += values.byteLength;
  }
  const text = Buffer.from(JSON.stringify(edit(header)));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), text, ...data]);
}
