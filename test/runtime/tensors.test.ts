import { describe, expect, test } from "vitest";
import { handDevice, NATIVE_TARGETS, STEP } from "./support.js";

describe.each(NATIVE_TARGETS)("tensors on %s", (target) => {
  const step = STEP[target];

  test.each([
    ["fp32", [0.1, -0, Infinity], Float32Array.of(0.1, -0, Infinity)],
    ["fp64", [0.1, 5n], Float64Array.of(0.1, 5)],
    ["fp16", [0.1, 65520, -1], Float32Array.of(0.0999755859375, Infinity, -1)],
    ["bf16", [1.00390625, 3.15], Float32Array.of(1, 3.15625)],
    ["fp8e4nv", [0.3, 1000], Float32Array.of(0.3125, 448)],
    ["i1", [0, 2, -0.5, true], Uint8Array.of(0, 1, 1, 1)],
    ["i8", [-1.9, 200, 2n ** 60n + 3n], Int8Array.of(-1, -56, 3)],
    ["u16", [-1], Uint16Array.of(65535)],
    ["i64", [-3.7, 2n ** 62n + 1n], BigInt64Array.of(-3n, 2n ** 62n + 1n)],
    ["u64", [], BigUint64Array.of()],
  ])("numbers become %s and come back", async (dtype, data, expected) => {
    const device = await handDevice(target);
    expect(await device.tensor(data, dtype).read()).toEqual(expected);
  });

  test("a typed array keeps its type, and raw bits stay raw", async () => {
    const device = await handDevice(target);
    expect([Int16Array.of(1), Uint8ClampedArray.of(1), [1]].map((data) => device.tensor(data).dtype)).toEqual([
      "i16",
      "u8",
      "fp32",
    ]);
    const half = device.fromBytes(Uint16Array.of(0, 0x3c00, 0x7e01).subarray(1), "fp16");
    expect(await half.read()).toEqual(Float32Array.of(1, NaN));
    expect(await half.readBytes()).toEqual(Uint8Array.of(0, 0x3c, 1, 0x7e));
    expect(await device.tensor(Uint16Array.of(3), "fp16").read()).toEqual(Float32Array.of(3));
  });

  test("data may come from shared memory", async () => {
    const data = new Int32Array(new SharedArrayBuffer(8)).fill(7);
    expect(await (await handDevice(target)).tensor(data).read()).toEqual(Int32Array.of(7, 7));
  });

  test("a subarray reads, writes and launches in place, at any byte", async () => {
    const device = await handDevice(target);
    const bytes = device.tensor([1, 2, 3, 4, 5, 6, 7], "i8");
    await bytes.subarray(1).subarray(2, 4).write([-4, -5]);
    await bytes.subarray(0, 1).write([-1]);
    expect([...(await bytes.read())]).toEqual([-1, 2, 3, -4, -5, 6, 7]);
    expect([...(await bytes.subarray(5).read())]).toEqual([6, 7]);
    const words = device.tensor([1, 2, 3, 4], "i32");
    await device.launch(step, [2], { x: words.subarray(1), n: 0 });
    expect([...(await words.read())]).toEqual([1, 4, 6, 4]);
  });

  test("a tensor has a shape, and a reshaped one is a view", async () => {
    const device = await handDevice(target);
    const x = device.tensor([1, 2, 3, 4, 5, 6], "i32");
    const rows = x.reshape([-1, 3]);
    const made = [device.zeros([2, 0, 4]), device.zeros([]), device.tensor([1, 2], "i8", [2, 1])];
    expect([x, rows, rows.subarray(1), ...made].map(({ shape }) => shape)).toEqual([
      [6],
      [2, 3],
      [5],
      [2, 0, 4],
      [],
      [2, 1],
    ]);
    expect(made.map(({ length }) => length)).toEqual([0, 1, 2]);
    await device.launch(step, [6], { x: rows, n: 0 });
    rows.dispose();
    expect([...(await x.read())]).toEqual([2, 4, 6, 8, 10, 12]);
    expect(() => x.reshape([4, -1])).toThrow("6 elements do not have the shape [4, -1]");
    expect(() => x.reshape([0, -1])).toThrow("6 elements do not have the shape [0, -1]");
    expect(() => x.reshape([-1, -1])).toThrow("a shape is made of whole numbers");
    expect(() => device.tensor([1, 2], "i8", [3])).toThrow("2 elements do not have the shape [3]");
  });

  test("a view as another type has the same bits", async () => {
    const device = await handDevice(target);
    const x = device.tensor([1, -2], "fp32", [2, 1]);
    expect([x.view("u32").shape, x.view("bf16").shape]).toEqual([[2, 1], [4]]);
    expect([...(await x.view("bf16").read())]).toEqual([0, 1, 0, -2]);
    await device.launch(step, [1], { x: x.view("u8").subarray(4).view("i32"), n: 0 });
    expect(await x.read()).toEqual(Float32Array.of(1, -0));
    expect(() => x.view("u8").subarray(1, 5).view("i32")).toThrow("starts at byte 1, no multiple of 4");
    expect(() => x.subarray(0, 1).view("i64")).toThrow("4 bytes are not a whole number of i64");
  });

  test("bytes are lent in turn with the launches", async () => {
    const device = await handDevice(target);
    const x = device.tensor([1, 2, 3], "i32");
    device.launch(step, [3], { x, n: 0 });
    x.subarray(1, 2).writeInPlace((bytes) => bytes.set([7, 0, 0, 0]));
    device.launch(step, [3], { x, n: 0 });
    expect(await x.subarray(1).readInPlace((bytes) => [...bytes])).toEqual([14, 0, 0, 0, 12, 0, 0, 0]);
  });

  test("work that is not awaited keeps its order, and its arguments", async () => {
    const device = await handDevice(target);
    const x = device.tensor([1], "i32");
    const [args, grid, data] = [{ x, n: 1 }, [1], Int32Array.of(10)];
    device.launch(step, grid, args);
    const first = x.read();
    x.write(data);
    for (args.n = 2; args.n < 5; args.n++) device.launch(step, grid, args);
    [data[0], grid[0]] = [0, 0];
    const second = x.read();
    x.dispose();
    device.zeros(1, "i32");
    expect([await first, await second]).toEqual([Int32Array.of(3), Int32Array.of(98)]);
  });

  test("reused memory is zeroed", async () => {
    const device = await handDevice(target);
    device.tensor(new Float32Array(100).fill(1)).dispose();
    expect(await device.zeros(100).read()).toEqual(new Float32Array(100));
  });

  test("a disposed tensor, or one of another device, is an error", async () => {
    const [device, other] = [await handDevice(target), await handDevice(target)];
    const x = device.zeros(4, "i32");
    const part = x.subarray(1);
    await expect(other.launch(step, [1], { x, n: 0 })).rejects.toThrow(
      "kernel 'step': argument 'x' is a tensor of another device",
    );
    x.subarray(2).dispose();
    expect(await x.read()).toHaveLength(4);
    x.dispose();
    x.dispose();
    await expect(device.launch(step, [1], { x: part, n: 0 })).rejects.toThrow("'x' is a tensor that was disposed");
    await expect(x.read()).rejects.toThrow("disposed");
    await expect(part.write([1, 2, 3])).rejects.toThrow("disposed");
  });

  test("a closed device says so, after finishing what it had", async () => {
    const device = await handDevice(target);
    const x = device.tensor([1], "i32");
    device.launch(step, [1], { x, n: 0 });
    const result = x.read();
    await device.close();
    expect(await result).toEqual(Int32Array.of(2));
    await expect(device.launch(step, [1], { x, n: 0 })).rejects.toThrow("the device is closed");
    await expect(x.read()).rejects.toThrow("closed");
    expect(() => device.zeros(1)).toThrow("closed");
    x.dispose();
  });

  test("bad tensors are refused", async () => {
    const device = await handDevice(target);
    expect(() => device.zeros(1.5)).toThrow("whole number, not 1.5");
    expect(() => device.zeros(1, "float32")).toThrow('"float32" is not an element type');
    expect(() => device.zeros(2 ** 40)).toThrow("out of memory");
    expect(() => device.tensor([[1, 2]])).toThrow("element 0 is an Array");
    expect(() => device.tensor(5)).toThrow("expected an array of numbers, not 5");
    expect(() => device.fromBytes(new Uint8Array(5), "fp32")).toThrow("5 bytes are not a whole number of fp32");
    expect(() => device.fromBytes(device.tensor([1]), "u8")).toThrow("expected a typed array or an ArrayBuffer");
    expect(() => device.zeros(4).subarray(2, 5)).toThrow("out of bounds");
    await expect(device.zeros(4).write([1])).rejects.toThrow("cannot write 1 elements to a tensor of 4");
  });

  test.each([
    [[], {}, "has 0 axes"],
    [[1, 1, 1, 1], {}, "has 4 axes"],
    [4, {}, "the grid is 4"],
    [[1.5], {}, "must be whole numbers"],
    [() => [1, NaN], {}, "the grid is [1, NaN]"],
    [[-1], {}, "must be whole numbers"],
    [[65536, 65536], {}, "more programs than the limit"],
    [[1], { n: 2 ** 31 }, "argument 'n' is 2147483648, which is not a valid i32"],
    [[1], { n: 0.5 }, "not a valid i32"],
    [[1], { n: "1" }, "not a valid i32"],
  ])("grid %j with %j is refused, and the device goes on", async (grid, args, message) => {
    const device = await handDevice(target);
    const x = device.tensor([1], "i32");
    await expect(device.launch(step, grid, { x, n: 1, ...args })).rejects.toThrow(message);
    await device.launch(step, [0], { x, n: 1 });
    await device.launch(step, [1], { x, n: -5 });
    expect(await x.read()).toEqual(Int32Array.of(-3));
  });
});
