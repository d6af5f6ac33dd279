import { describe, expect, it } from "vitest";
import { decodeNpy, encodeNpy } from "../../src/cli/npy.js";

function npy(dictionary: string, data: ArrayBufferView | number[], version = 1) {
  const length = Buffer.alloc(version === 1 ? 2 : 4);
  length.writeUInt16LE(dictionary.length + 1);
  const bytes = Array.isArray(data) ? Buffer.from(data) : Buffer.from(data.buffer);
  return Buffer.concat([
    Buffer.from("\x93NUMPY", "latin1"),
    Buffer.of(version, 0),
    length,
    Buffer.from(`${dictionary}\n`),
    bytes,
  ]);
}

const header = (descr: string, shape: string, fortran = "False") =>
  `{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': (${shape}), }`;
const SIX = Float32Array.of(1, 2, 3, 4, 5, 6);
const CLEAN = { dtype: "fp32", shape: [2, 3], bytes: new Uint8Array(SIX.buffer) };

describe("reading .npy", () => {
  it.each([
    ["version 1", npy(header("<f4", "2, 3"), SIX)],
    ["version 2", npy(header("<f4", "2, 3"), SIX, 2)],
    ["version 3", npy(header("<f4", "2, 3"), SIX, 3)],
    ["big-endian", npy(header(">f4", "2, 3"), [...Buffer.from(SIX.slice().buffer).swap32()])],
    ["Python 2 longs", npy(header("<f4", "2L, 3L"), SIX)],
    ["another writer's spelling", npy(`{"shape":(2,3,),"fortran_order":False,"descr":"=f4"}`, SIX)],
  ])("%s", (_, file) => expect(decodeNpy(file, "x.npy")).toEqual(CLEAN));

  it("takes 0-dimensional and empty arrays", () => {
    expect(decodeNpy(npy(header("<i2", ""), [7, 0]), "x.npy")).toEqual({
      dtype: "i16",
      shape: [],
      bytes: Uint8Array.of(7, 0),
    });
    expect(decodeNpy(npy(header("<f4", "0, 3"), []), "x.npy")).toMatchObject({ shape: [0, 3], bytes: { length: 0 } });
  });

  it("takes Fortran order where it is also C order", () => {
    expect(decodeNpy(npy(header("<f4", "6, 1", "True"), SIX), "x.npy").bytes).toEqual(CLEAN.bytes);
  });

  it.each([
    [npy(header("<f4", "2, 3", "True"), SIX), /Fortran order.*\n.*ascontiguousarray/],
    [npy(header("<f4", "2, 4"), SIX), /needs 32 bytes of data, and it has 24/],
    [npy(header("<f4", "99999999999, 99999999999"), SIX), /cut short/],
    [npy(header("<c8", "3,"), SIX), /'c8'.*\n.*astype/],
    [npy(header("<V2", "3,"), SIX), /view\(np.uint16\)/],
    [npy("{'descr': [('a', '<f4')], 'shape': (6,)}", SIX), /records/],
    [npy(header("<f4", "-6,"), SIX), /damaged header/],
    [npy(header("<f4", "6,"), SIX, 4), /version 4/],
    [Buffer.from("PK\x03\x04"), /np.savez/],
    [Buffer.from("1,2,3\n"), /not a .npy file/],
    [Buffer.of(), /x.npy is empty/],
  ])("names the cause and the fix: %#", (file, message) => expect(() => decodeNpy(file, "x.npy")).toThrow(message));
});

describe("writing .npy", () => {
  it("aligns the data to 64 bytes and reads back", () => {
    const file = encodeNpy(CLEAN);
    expect(file.length).toBe(128 + SIX.byteLength);
    expect(decodeNpy(file, "x.npy")).toEqual(CLEAN);
  });

  it("stores bf16 as uint16, with a one-axis shape as a tuple", () => {
    const file = Buffer.from(encodeNpy({ dtype: "bf16", shape: [1], bytes: Uint8Array.of(0x80, 0x3f) }));
    expect(file.toString("latin1")).toContain(header("<u2", "1,"));
  });
});
