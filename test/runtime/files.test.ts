import { readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { readTensor, readTensors } from "../../src/index.js";
import { encodeNpy } from "../../src/runtime/files/npy.js";
import { numbersOf, testDevice } from "../jit/support.js";
import { decodeNpy, safetensorsOf } from "../support/arrays.js";
import { projectPath } from "../support/files.js";
import { NATIVE_TARGETS } from "./support.js";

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
    ["Fortran order", npy(header("<f4", "2, 3", "True"), Float32Array.of(1, 4, 2, 5, 3, 6))],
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

  it.each([
    [npy(header("<f4", "2, 4"), SIX), /needs 32 bytes of data, and it has 24/],
    [npy(header("<f4", "99999999999, 99999999999"), SIX), /cut short/],
    [npy(header("<c8", "3,"), SIX), /'c8'.*astype/],
    [npy(header("<V2", "3,"), SIX), /view\(np.uint16\)/],
    [npy("{'descr': [('a', '<f4')], 'shape': (6,)}", SIX), /records/],
    [npy(header("<f4", "-6,"), SIX), /damaged header/],
    [npy(header("<f4", "6,"), SIX, 4), /version 4/],
    [Buffer.from("PK\x03\x04"), /zip archive that is damaged or cut short/],
    [Buffer.from("version https://git-lfs.github.com/spec/v1\n"), /Git LFS pointer/],
    [Buffer.from("<!DOCTYPE html>"), /is a web page/],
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

const fixture = (name) => readFileSync(projectPath("fixtures", "arrays", name));
const summary = async (tensor) => [tensor.dtype, tensor.shape, await numbersOf(tensor)];

describe.each(NATIVE_TARGETS)("tensors from files on %s", (target) => {
  // NumPy saved np.arange(24, dtype=">i2").reshape(2, 3, 4).T.
  it("a transpose is what NumPy shows", async () => {
    const values = [0, 1, 2, 3].flatMap((k) => [0, 4, 8].flatMap((j) => [j + k, 12 + j + k]));
    const tensor = readTensor(await testDevice(target), fixture("transposed.npy"));
    expect(await summary(tensor)).toEqual(["i16", [4, 3, 2], values]);
  });

  it.each(["stored.npz", "compressed.npz"])("%s, as NumPy wrote it", async (name) => {
    const tensors = readTensors(await testDevice(target), fixture(name));
    expect(Object.keys(tensors)).toEqual(["w", "layer/größe", "mask", "x_ptr"]);
    expect(await Promise.all(Object.values(tensors).map(summary))).toEqual([
      ["fp16", [3, 2], [0, 3, 1, 4, 2, 5]],
      ["i64", [], [-7n]],
      ["i1", [2], [1, 0]],
      ["fp32", [4], [1, 2, 3, 4]],
    ]);
  });

  it("safetensors, with data at any offset", async () => {
    const device = await testDevice(target);
    const file = safetensorsOf({
      odd: ["I8", [3], Int8Array.of(-1, 0, 1)],
      "model.norm.weight": ["BF16", [1, 2], Uint16Array.of(0x3f80, 0xc000)],
      empty: ["F32", [0, 4], Float32Array.of()],
    });
    expect(await Promise.all(Object.values(readTensors(device, file)).map(summary))).toEqual([
      ["i8", [3], [-1, 0, 1]],
      ["bf16", [1, 2], [1, -2]],
      ["fp32", [0, 4], []],
    ]);
    expect(await numbersOf(readTensor(device, Uint8Array.from(file).buffer, "odd"))).toEqual([-1, 0, 1]);
  });
});

describe("a bad archive", () => {
  const arrays = { a: ["F32", [6], SIX], b: ["F32", [2, 3], SIX] };
  const withB = (changes) => safetensorsOf(arrays, (header) => ({ ...header, b: { ...header.b, ...changes } }));

  it.each([
    [safetensorsOf(arrays).subarray(0, -1), /is cut short: 'b' ends at byte/],
    [safetensorsOf(arrays).subarray(0, 20), /is cut short in its header/],
    [safetensorsOf(arrays).fill(0, 12, 13), /not JSON/],
    [withB({ dtype: "C64" }), /holds 'b' as C64/],
    [withB({ shape: [7] }), /the shape of 'b' needs 28 bytes, not 24/],
    [withB({ data_offsets: [-24, 0] }), /gives 'b' no shape or no place/],
    [fixture("compressed.npz").subarray(0, 300), /damaged or cut short/],
  ])("is refused, and leaves nothing on the device: %#", async (file, message) => {
    const device = await testDevice("wasm");
    const made = vi.spyOn(device, "fromBytes");
    expect(() => readTensors(device, file)).toThrow(message);
    expect(made.mock.results.filter(({ value }) => !value.disposed)).toEqual([]);
  });

  it("still gives its good arrays, and lists them for a wrong name", async () => {
    const device = await testDevice("wasm");
    const file = withB({ dtype: "C64" });
    expect(await readTensor(device, file, "a").read()).toEqual(SIX);
    expect(() => readTensor(device, file, "c")).toThrow("has no array 'c'; it has a, b");
    expect(() => readTensor(device, file)).toThrow("holds several arrays: a, b; name one");
  });
});
