import { describe, expect, test } from "vitest";
import { ints, onEveryTarget, Runner, shown, Typed } from "./support.js";

onEveryTarget((run) => {
  test("tiles divide toward zero", async () => {
    const operands = { a: ints(-7, 7, -7, 7), b: ints(2, -2, -2, 2) };
    expect(await run.value("a // b", operands)).toEqual([-3, -3, 3, 3]);
    expect(await run.value("a % b", operands)).toEqual([-1, 1, -1, 1]);
    expect(await run.value("a % b", { a: [-7.5, 7.5], b: [2, -2] })).toEqual([-1.5, 1.5]);
  });

  test("constants divide as in Python, until they are assigned", async () => {
    expect(await run.value("tl.join(-7.5 % 2.0, 1.0 * (-7 // 2))")).toEqual([0.5, -4]);
    expect(await run.value("c = -7\ntl.join(c // 2, c % 2)")).toEqual([-3, -1]);
    expect(await run.value("c: tl.constexpr = -7\ntl.join(c // 2, c % 2)")).toEqual([-4, 1]);
  });

  test("a dot of bf16 tiles is fp32", async () => {
    const filled = (value) => new Typed("bf16", new Array(256).fill(value));
    const code = "c = tl.dot(a.reshape(16, 16), b.reshape(16, 16))\ntl.static_assert(c.dtype == tl.float32)\nc";
    expect(await run.value(code, { a: filled(1.5), b: filled(-2) })).toEqual(new Array(256).fill(-48));
  });

  test("a right shift takes its sign from the left operand, before promotion", async () => {
    const operands = { a: ints(-8, -8), n: new Typed("u32", [1, 2]) };
    expect(await run.value("(a >> n).to(tl.int32)", operands)).toEqual([-4, -2]);
    expect(await run.value("a.to(tl.uint32) >> 28", operands)).toEqual([15, 15]);
  });

  test("bools add as one bit", async () => {
    expect(await run.value("(a > 0) + (a > 1)", { a: [0, 1, 2, 3] })).toEqual([0, 1, 0, 0]);
  });

  test("an unsigned offset moves a pointer forward, and a subtracted one back", async () => {
    const body = "i = tl.full([], 200, tl.uint8)\ntl.store(out + i, 1.0)\ntl.store(out + 201 - i, 2.0)";
    const out = await run.out(body, { out: new Array(256).fill(0) });
    expect([out[200], out[1]]).toEqual([1, 2]);
  });
});

// WebGPU does not promise the sign of a zero.
test.each(["interp", "wasm"] as const)("negation and constants keep the sign of a zero (%s)", async (target) => {
  const signsOf = (code, inputs = {}) =>
    new Runner(target).value(`(${code}).to(tl.float32).to(tl.int32, bitcast=True) < 0`, inputs);
  for (const dtype of ["fp32", "fp64", "fp16", "bf16", "fp8e5"] as const)
    expect(await signsOf("-a", { a: new Typed(dtype, [0, -0, 1, -1]) })).toEqual([1, 0, 1, 0]);
  for (const code of ["tl.full([1], -0.0, tl.float16)", "tl.to_tensor(-0.0)", "a * -0.0", "tl.where(a > 0, -0.0, a)"])
    expect(await signsOf(code, { a: [1] })).toEqual([1]);
});

describe("promotion", () => {
  const names = { b: "int1", i8: "int8", u8: "uint8", i32: "int32", u32: "uint32", i64: "int64" };
  const types = { ...names, f16: "float16", bf16: "bfloat16", f32: "float32", e4: "float8e4nv", e5: "float8e5" };
  const setUp = Object.entries(types)
    .map(([name, type]) => `${name} = tl.zeros([], tl.${type})`)
    .join("\n");

  test.each([
    ["f16 + bf16", "fp16"],
    ["f16 + i32", "fp16"],
    ["bf16 + i32", "fp32"],
    ["bf16 * bf16", "bf16"],
    ["e4 + e5", "fp16"],
    ["i8 + i8", "int8"],
    ["i8 + u8", "uint8"],
    ["u32 + i64", "int64"],
    ["b + 1", "int32"],
    ["f16 * 2.0", "fp16"],
    ["i8 + 1", "int8"],
    ["i8 + 1.0", "fp32"],
    ["f16 / f16", "fp32"],
    ["bf16 % 2.0", "fp32"],
    ["i64 / i64", "fp32"],
    ["i8 << i32", "int32"],
    ["tl.where(b, f16, 0)", "fp16"],
    ["tl.exp(tl.maximum(f16, 0.0))", "fp32"],
    ["min(0, i8)", "int32"],
    ["tl.minimum(i8, 300)", "int32"],
    ["tl.maximum(i8, 0.5)", "fp32"],
    ["i32 / e4", "fp32"],
    ["tl.cumprod(i8[None], dtype=tl.int64)", "int64[1]"],
    ["tl.minimum(bf16, bf16)", "fp32"],
    ["u32 > -1", "int1"],
    ["tl.sum(i8[None])", "int32"],
    ["tl.sum(b[None])", "uint32"],
    ["tl.sum(f16[None])", "fp16"],
    ["tl.cumsum(bf16[None])", "fp32[1]"],
    ["tl.max(u8[None])", "int32"],
    ["tl.max(f16[None])", "fp32"],
    ["tl.to_tensor(2 ** 31)", "uint32"],
    ["tl.to_tensor(2 ** 32)", "int64"],
    ["tl.to_tensor(1e-40)", "fp64"],
    ["tl.to_tensor(float('inf'))", "fp32"],
    ["tl.float16(1)", "fp16"],
    ["i8 + 300", "300 is out of range for int8, the type of the other operand"],
    ["u32 + -1", "-1 is out of range for uint32, the type of the other operand"],
    ["i32 & 0xFFFFFFFF", "4294967295 is out of range for int32, the type of the other operand"],
    ["i32 // u32", "int32 and uint32 cannot be divided, since only one is signed"],
    ["f32 // 2", "'//' has invalid operands of type fp32"],
    ["i32 and b", "'and' needs bools, but this is a run-time int32"],
  ])("%s: %s", (expression, expected) => expect(shown(expression, { setUp })).toBe(expected));
});

describe("constants follow Python", () => {
  test.each([
    ["2 ** 64 // 3 % 1000", "205"],
    ["-2 ** 2, 2 ** -1, 2 ** 3 ** 2", "(-4, 0.5, 512)"],
    ["7 / 2, 7 // -2, 7 % -2, -7.0 // 2", "(3.5, -4, -1, -4.0)"],
    ["1 + 2 * 3 << 1 & 0xF | 0b1_0000 ^ 0o1", "31"],
    ["1 < 2 < 3, 1 < 3 < 2, (1 < 3) < 2, not 1 == 2", "(True, False, True, True)"],
    ["0 or None, 1 and 'a', True & True, True + True", "(None, 'a', True, 2)"],
    ["3 in (1, 3), 'b' not in 'abc', None is not None", "(True, False, False)"],
    ["(1, 2, 3, 4)[::-2], [1, 2, 3][-2:], (0,) * 2 + (1,)", "((4, 2), [2, 3], (0, 0, 1))"],
    ["[a * b for a in range(1, 4) if a != 2 for b in (1, 10)]", "[1, 10, 3, 30]"],
    ["round(2.5), round(3.5), int(-1.9), int('12'), float('-inf')", "(2, 4, -1, 12, -inf)"],
    ["min(3, 1, 2), max([(1, 2), (1, 3)]), sorted([1, -3, 2], key=abs, reverse=True)", "(1, (1, 3), [-3, 2, 1])"],
    ["triton.next_power_of_2(17), triton.cdiv(7, 2), (255).bit_length()", "(32, 4, 8)"],
    ["math.ceil(math.log2(1000)), math.gcd(12, 18), math.prod((2, 3))", "(10, 6, 6)"],
    ["f'{1 + 1} {{a}} {\"x\"!s}' '\\x41' r'\\n'", "2 {a} xA\\n"],
    ["(lambda a, *b, c=3: (a, b, c))(1, 2)", "(1, (2,), 3)"],
    ["1 // 0", "division by zero"],
  ])("%s", (expression, expected) => expect(shown(`(${expression})`)).toBe(expected));
});
