// The functions of `tl` and `triton_helpers` that the conformance cases leave out.
import { expect, test, vi } from "vitest";
import { closeTo, count, dedent, ints, kernelText, onEveryTarget, Runner, Typed, ttirOf } from "./support.js";

const SHUFFLED = count(32).map((i) => ((i * 13 + 5) % 32) - 9);
const ascending = (values) => values.toSorted((a, b) => a - b);

onEveryTarget((run) => {
  test("sort, topk, flip and bitonic_merge work on any axis", async () => {
    const x = SHUFFLED;
    const rows = [x.slice(0, 16), x.slice(16)].map(ascending);
    expect(await run.value("tl.sort(x.reshape(2, 16))", { x })).toEqual(rows.flat());
    expect(await run.value("tl.sort(x.reshape(2, 16).T, 0).T", { x })).toEqual(rows.flat());
    expect(await run.value("tl.topk(x.reshape(2, 16), 2)", { x })).toEqual(rows.flatMap((row) => [row[15], row[14]]));
    expect(await run.value("x.reshape(2, 16).flip(0)", { x })).toEqual([...x.slice(16), ...x.slice(0, 16)]);
    expect(await run.value("tl.bitonic_merge(x)", { x: [1, 4, 3, 2] })).toEqual([1, 2, 3, 4]);
    expect(await run.value("tl.sort(x)", { x: [2, Number.NaN, -Infinity, 1] })).toEqual([-Infinity, 1, 2, Number.NaN]);
  });

  test("shapes", async () => {
    const x = count(8);
    expect(await run.value("tl.cat(x, x + 8, can_reorder=True).sort()", { x })).toEqual(count(16));
    expect(await run.value("x.view(2, 2, 2).trans(2, 0, 1)", { x })).toEqual([0, 2, 4, 6, 1, 3, 5, 7]);
    expect(await run.value("x.reshape(2, 2, 2).trans()", { x })).toEqual([0, 2, 1, 3, 4, 6, 5, 7]);
    expect(await run.value("a, b = tl.split(x)\na * 10 + b", { x: [3, 4] })).toEqual([34]);
    expect(await run.value("x.expand_dims((0, -1)).broadcast_to(2, 2, 2)", { x: [1, 2] })).toEqual([
      1, 1, 2, 2, 1, 1, 2, 2,
    ]);
    expect(await run.value("x.sum(0, keep_dims=True).item()", { x })).toEqual([28]);
    expect(await run.value("tl.argmax(x.reshape(2, 2), None)", { x: [1, 2, 7, 7] })).toEqual([2]);
  });

  test("softmax, sigmoid and swizzle2d", async () => {
    expect(await run.value("tl.softmax(x)", { x: [0, Math.log(3)] })).toEqual(closeTo([0.25, 0.75]));
    expect(await run.value("x.sigmoid()", { x: [0, Math.log(3)] })).toEqual(closeTo([0.5, 0.75]));
    const code = "i, j = tl.swizzle2d(n // 4, n % 4, 4, 4, 2)\ni * 4 + j";
    expect(await run.value(code, { n: ints(...count(16)) })).toEqual([
      0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15,
    ]);
  });

  test("a dot with two batch axes", async () => {
    const code = "tl.dot(a.reshape(2, 2, 1, 2), a.reshape(2, 2, 2, 1))";
    expect(await run.value(code, { a: count(8) })).toEqual([1, 13, 41, 85]);
  });

  test("dot_scaled decodes e2m1, e4m3 and their scales", async () => {
    // Each byte holds 1.5 and -6, sixteen times over; 0x40 is 2 in e4m3; the scales are 2 and 1/4.
    const bytes = (length, byte) => new Typed("u8", new Array(length).fill(byte));
    const inputs = { a: bytes(16, 0xf3), s: bytes(1, 128), b: bytes(32, 0x40), t: bytes(1, 125) };
    const code = 'tl.dot_scaled(a[None, :], s[None, :], "e2m1", b[:, None], t[None, :], "e4m3")';
    expect(await run.value(code, inputs)).toEqual([16 * (1.5 - 6) * 2 * 2 * 0.25]);
  });

  test("dot takes transposed factors, and the type of its accumulator", async () => {
    const inputs = { a: [1, 2, 3, 4], b: [5, 6, 7, 8] };
    const square = "a, b = a.reshape(2, 2), b.reshape(2, 2)\n";
    expect(await run.value(`${square}tl.dot(a, b, trans_a=True)`, inputs)).toEqual([26, 30, 38, 44]);
    expect(await run.value(`${square}tl.dot(a, b, trans_b=True)`, inputs)).toEqual([17, 23, 39, 53]);
    expect(await run.value(`${square}h = a.to(tl.float16)\ntl.dot(h, h, h)`, inputs)).toEqual([8, 12, 18, 26]);
  });

  test("cat, squeeze and unsqueeze work on any axis", async () => {
    const inputs = { a: [1, 2, 3, 4], b: [5, 6, 7, 8] };
    const cat = (axis) => run.value(`tl.cat(a.reshape(2, 2), b.reshape(2, 2), dim=${axis})`, inputs);
    expect(await cat(0)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(await cat(-1)).toEqual([1, 2, 5, 6, 3, 4, 7, 8]);
    expect(await run.value("tl.sum(a.unsqueeze(-1) * b.reshape(1, 1, 4).squeeze(1), 1)", inputs)).toEqual([
      26, 52, 78, 104,
    ]);
  });

  test("the type of a tile knows its shape", async () => {
    const code = "tl.full(x.type.get_block_shapes(), x.type.numel + x.type.nbytes, x.type.with_element_ty(tl.int8))";
    expect(await run.value(code, { x: [0, 0] })).toEqual([10, 10]);
  });

  test("a libdevice function sees just its own operands", async () => {
    expect(await run.value("libdevice.hypot(x, y)", { x: [3, 5], y: [4, 12] })).toEqual(closeTo([5, 13]));
    expect(await run.value("libdevice.popc(n) + libdevice.mul24(n, n)", { n: ints(3, 7) })).toEqual([11, 52]);
  });

  test("map_elementwise branches lane by lane", async () => {
    const module =
      "@triton.jit\ndef sign(x, y):\n    if x < y:\n        return -1\n    elif x == y:\n        return 0\n    return 1";
    expect(await run.value("tl.map_elementwise(sign, x, 2.0)", { x: [1, 2, 3, 4] }, { module })).toEqual([-1, 0, 1, 1]);
  });

  test("map_elementwise loops as often as each lane needs", async () => {
    const module = `
      @triton.jit
      def hailstones(n):
          steps = 0
          if n > 0:  # The loop would never end for the other lanes.
              while n != 1:
                  n = n // 2 if n % 2 == 0 else 3 * n + 1
                  steps += 1
          return steps
      @triton.jit
      def tetrahedral(n):
          total = 0
          for i in range(n, 0, -1):
              for j in range(i):
                  total += j + 1
          return total`;
    const map = (name) =>
      run.value(`tl.map_elementwise(${name}, n.reshape(2, 2))`, { n: ints(6, -1, 1, 3) }, { module });
    expect(await map("hailstones")).toEqual([8, 0, 0, 7]);
    expect(await map("tetrahedral")).toEqual([56, 0, 1, 10]);
  });

  test("Philox gives Triton's words, for 64-bit offsets too", async () => {
    const words = "a, b, c, d = tl.randint4x(0, n)\ntl.join(tl.join(a, c), tl.join(b, d))";
    expect(await run.value(words, { n: ints(0) }, { dtype: "u32" })).toEqual([
      0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8,
    ]);
    expect(await run.value("tl.rand(123, n)", { n: ints(0, 1) })).toEqual(closeTo([0.13389549, 0.7207006], 6));
    expect(await run.value("tl.randn(123, n.to(tl.int64))", { n: ints(0, 1) })).toEqual(
      closeTo([0.67530435, 0.801999]),
    );
  });

  test("a descriptor pads its loads, and clips its stores and atomics", async () => {
    const body = `
      source = tl.make_tensor_descriptor(x, [2, 3], [3, 1], [2, 4])
      target = tl.make_tensor_descriptor(out, [2, 4], [4, 1], source.block_shape)
      target.store([0, 0], source.load([1, -1]))
      target.atomic_add([1, 2], tl.full([2, 4], 10, source.dtype))`;
    expect(await run.out(body, { x: [1, 2, 3, 4, 5, 6], out: new Array(9).fill(-1) })).toEqual([
      0, 4, 5, 6, 0, 0, 10, 10, -1,
    ]);
  });

  test("a loop reuses the variable of a block pointer with other strides", async () => {
    const body = `
      block = tl.make_block_ptr(x, (8,), (1,), (0,), (2,), (0,))
      total = tl.load(block)
      for i in range(2):
          block = tl.make_block_ptr(x, (n,), (n,), (i,), (2,), (0,))
          total += tl.load(block)
      tl.store(out + tl.arange(0, 2), total)`;
    expect(await run.out(body, { x: count(8), n: 3, out: [0, 0] })).toEqual([3, 10]);
  });

  test("a descriptor gathers and scatters rows", async () => {
    const body = `
      rows = tl.arange(0, 2)
      tile = tl.make_tensor_descriptor(x, [3, 2], [2, 1], [1, 2]).gather(rows * 2, 0)
      tl.make_tensor_descriptor(out, [2, 2], [2, 1], [1, 2]).scatter(tile, 1 - rows, 0)`;
    expect(await run.out(body, { x: count(6), out: [0, 0, 0, 0] })).toEqual([4, 5, 0, 1]);
  });

  test("descriptors and tuples come from the host as several arguments", async () => {
    const source = kernelText("d, t", "tl.store(t[0] + tl.arange(0, 4), d.load([1, 1]).ravel() * t[1])");
    const args = { d: count(6), d_shape0: 3, d_shape1: 2, d_stride0: 2, t_0: [9, 9, 9, 9], t_1: 2 };
    const { t_0 } = await run.launch(source, args, { signature: "d=tensordesc<fp32[2, 2]>,t=(*fp32,i32)" });
    expect(t_0).toEqual([6, 0, 10, 0]);
  });

  test("a config's pre_hook gives a descriptor the shape of its blocks", async () => {
    const tuner = `
      from triton.tools.tensor_descriptor import TensorDescriptor
      def size_blocks(args):
          if isinstance(args["d"], TensorDescriptor):
              args["d"].block_shape = [args["STEP"]]
      @triton.autotune([triton.Config({"STEP": step}, pre_hook=size_blocks) for step in (2, 8)], key=[])`;
    const body = "total = 0.0\nfor at in range(0, 8, STEP):\n    total += tl.sum(d.load([at]))\ntl.store(out, total)";
    const source = `${dedent(tuner)}\n${kernelText("d, out, STEP: tl.constexpr", body)}`;
    for (const given of [{}, { STEP: 2 }, { STEP: 4 }, { STEP: 8 }]) {
      const args = { d: count(8), d_shape0: 8, out: [0], ...given };
      expect((await run.launch(source, args, { signature: "d=tensordesc<fp32[1]>" })).out).toEqual([28]);
    }
    expect(() => ttirOf(source, { signature: "d=tensordesc<fp32[1,1]>" })).toThrow(
      /:7:5: error: the pre_hook gives 'd'/,
    );
  });

  const module = "from torch._inductor.runtime import triton_helpers as h";
  const helper = (code, inputs) => run.value(code, inputs, { module });

  test("torch.compile's arithmetic", async () => {
    const operands = { a: ints(-7, 7, -7, 6), b: ints(2, -2, -2, -3) };
    expect(await helper("h.div_floor_integer(a, b)", operands)).toEqual([-4, -4, 3, -2]);
    expect(await helper("h.remainder_integer(a, b)", operands)).toEqual([1, -1, -1, 0]);
    expect(await helper("h.pow_integer(a, b)", { a: ints(-3, 2), b: ints(3, 10) })).toEqual([-27, 1024]);
    expect(await helper("m, e = h.frexp(x)\ntl.join(m, e.to(tl.float32))", { x: [12, 0] })).toEqual([0.75, 4, 0, 0]);
    expect(await helper("h.select_one(x, x > 2, 0) * h.prod(x, 0)", { x: [2, 3] })).toEqual([18]);
  });

  test("torch.compile's extrema propagate NaN", async () => {
    const x = [1, Number.NaN, 5, Number.NaN];
    expect(await helper("h.maximum(2.0, x)", { x })).toEqual([2, Number.NaN, 5, Number.NaN]);
    expect(await helper("h.min2(x, 0)", { x })).toEqual([Number.NaN]);
    expect(await helper("h.max_with_index(x, tl.arange(0, 4), 0)[1]", { x })).toEqual([1]);
  });

  test("torch.compile's stable sort and bucketize", async () => {
    const code = "h.sort_with_index(x, tl.arange(0, 8), 6, 0, stable=True, descending=True)[1]";
    expect((await helper(code, { x: [1, 3, 1, 3, 2, 0, 9, 9] })).slice(0, 6)).toEqual([1, 3, 4, 0, 2, 5]);
    const body = `
      i = tl.arange(0, 4)
      found = h.bucketize_binary_search(tl.load(x + i), edges, 5, 5, 1, 0, tl.int32, right, None, None, None)
      tl.store(out + i, found)`;
    const args = { x: [0, 3, 4, 10], edges: [1, 3, 5, 7, 9], out: ints(0, 0, 0, 0) };
    expect(await run.out(body, { ...args, right: false }, module)).toEqual([0, 1, 2, 5]);
    expect(await run.out(body, { ...args, right: true }, module)).toEqual([0, 2, 2, 5]);
  });
});

test.each([
  ["lookback(scratch, value, i, add, tl.uint32, tl.uint64)", "fp32"],
  ["lookback_64(scratch, value, i, add)", "fp64"],
])("torch.compile's scan across programs: %s", async (call, dtype) => {
  const body = `i = tl.program_id(0)\nvalue = tl.load(x + i)[None]\ntl.store(x + i[None], h.exclusive_scan_decoupled_${call})`;
  const module = "import torch._inductor.runtime.triton_helpers as h\n@triton.jit\ndef add(a, b):\n    return a + b";
  const args = { x: new Typed(dtype, [1, 2, 3, 4]), scratch: new Typed("u64", new Array(12).fill(0n)) };
  expect((await new Runner("interp").launch(kernelText("x, scratch", body, module), args, {}, 4)).x).toEqual([
    0, 1, 3, 6,
  ]);
});

test.each([
  "from triton.language.extra import libdevice as m",
  "from triton.language.extra.cuda import libdevice as m",
  "import triton.language.extra.hip.libdevice as m",
  "from triton.language import math as m",
  "from torch._inductor.runtime.triton_helpers import libdevice as m",
  "m = tl.extra.cuda.libdevice",
])("%s reaches libdevice", (module) => {
  expect(ttirOf(kernelText("p", "tl.store(p, m.tanh(tl.load(p)))", module))).toContain('"__nv_tanhf"');
});

test("assertions fail in the interpreter, but not in masked lanes", async () => {
  const run = new Runner("interp");
  expect(await run.value('tl.device_assert(x > 0, "positive", mask=x != -1)\nx', { x: [1, -1] })).toEqual([1, -1]);
  await expect(run.value('tl.device_assert(x > 0, "not positive")\nx', { x: [1, -1] })).rejects.toThrow("not positive");
  await expect(run.value("assert x > 0\nx", { x: [1, -1] })).rejects.toThrow("x > 0");
});

test("static_print shows constants and types, once", () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  ttirOf(kernelText("p, N: tl.constexpr = 4", 'tl.static_print("N is", N, tl.load(p + tl.arange(0, N)))'));
  expect(printed.mock.calls).toEqual([["N is 4 fp32[4]"]]);
  printed.mockRestore();
});
