import { describe, expect, test } from "vitest";
import { decodeFloat, encodeFloat, FLOAT_FORMATS } from "../../src/abi/floats.js";

describe.each(Object.entries(FLOAT_FORMATS))("%s", (name, { largest }) => {
  const finite = Array.from({ length: largest }, (_, bits) => bits);

  test("every value encodes to its own bits", () => {
    expect(finite.filter((bits) => encodeFloat(decodeFloat(bits, name), name) !== bits)).toEqual([]);
  });

  test("a value halfway between two goes to the even one, or toward zero if asked", () => {
    const halfway = (bits) => (decodeFloat(bits, name) + decodeFloat(bits + 1, name)) / 2;
    expect(finite.filter((bits) => encodeFloat(halfway(bits), name) !== bits + (bits & 1))).toEqual([]);
    expect(finite.filter((bits) => encodeFloat(halfway(bits), name, "rtz") !== bits)).toEqual([]);
  });
});

test.each([
  ["fp16", 1, 0x3c00],
  ["fp16", -0, 0x8000],
  ["fp16", 2 ** -24, 1],
  ["fp16", 65519, 0x7bff],
  ["fp16", 65520, 0x7c00],
  ["bf16", -Infinity, 0xff80],
  ["fp8e4nv", 448, 0x7e],
  ["fp8e4nv", 1e9, 0x7e],
  ["fp8e5", -1e9, 0xfb],
])("%s holds %d as %i", (name, value, bits) => {
  expect(encodeFloat(value, name)).toBe(bits);
});
