// Just enough of ONNX's file format to write the peers' models.

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);

/** Encodes protobuf fields given as { number: value or values }; a value is a natural number, string, Buffer or message. */
function protobuf(message) {
  return Buffer.concat(
    Object.entries(message).flatMap(([field, values]) =>
      [values].flat().flatMap((value) => {
        if (typeof value === "number") return [Buffer.from([...varint(field * 8), ...varint(value)])];
        const bytes = Buffer.isBuffer(value) ? value : typeof value === "string" ? Buffer.from(value) : protobuf(value);
        return [Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes];
      }),
    ),
  );
}

// Field numbers are those of onnx.proto.
export const [FLOAT, INT64] = [1, 7];
export const onnx = {
  node: (op, inputs, output, attributes = [], domain = "") => ({
    1: inputs,
    2: output,
    4: op,
    5: attributes,
    7: domain,
  }),
  intAttribute: (name, value) => ({ 1: name, 3: value, 20: 2 }),
  tensor: (name, type, shape, data) => ({
    1: shape,
    2: type,
    8: name,
    9: Buffer.from(data.buffer, data.byteOffset, data.byteLength),
  }),
  int64s: (name, values) => onnx.tensor(name, INT64, [values.length], BigInt64Array.from(values, BigInt)),
  /** A size that varies is given by a name. */
  value: (name, shape, type = FLOAT) => ({
    1: name,
    2: { 1: { 1: type, 2: { 1: shape.map((size) => ({ [typeof size === "string" ? 2 : 1]: size })) } } },
  }),
  model: ({ nodes, initializers, inputs, output }) =>
    protobuf({
      1: 9,
      7: { 1: nodes, 2: "bench", 5: initializers, 11: inputs, 12: output },
      8: [{ 2: 20 }, { 1: "com.microsoft", 2: 1 }],
    }),
};
