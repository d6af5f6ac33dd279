// The spellings of other releases of Triton than 3.6.
import { describe, expect, test } from "vitest";
import { count, errorOf, onEveryTarget, Typed, ttirOf } from "../frontend/support.js";

const kernel = (parameters, body) => `tt.func public @k(${parameters}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i64
  ${body}
  tt.return
}`;

const ARRAYS = "%x: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32";
const filled = (length) => new Array(length).fill(-1);

onEveryTarget((run) => {
  const out = async (body, length, parameters = ARRAYS, args = { x: count(16), n: 3 }) =>
    (await run.launch(kernel(parameters, body), { ...args, out: filled(length) })).out;

  test("a block pointer is moved in a loop, and padded", async () => {
    const body = `
      %size = arith.extsi %n : i32 to i64
      %from = tt.make_tensor_ptr %x, [%size], [%four], [%c0] {order = array<i32: 0>} : <tensor<2xf32>>
      %to = tt.make_tensor_ptr %out, [%four], [%one], [%c0] {order = array<i32: 0>} : <tensor<2xf32>>
      %ends:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %from, %q = %to) -> (!tt.ptr<tensor<2xf32>>, !tt.ptr<tensor<2xf32>>) : i32 {
        %unused = llvm.mlir.undef : i32
        %v = tt.load %p {boundaryCheck = array<i32: 0>, padding = 1 : i32} : !tt.ptr<tensor<2xf32>>
        tt.store %q, %v {boundaryCheck = array<i32: 0>} : !tt.ptr<tensor<2xf32>>
        %p2 = tt.advance %p, [%c2] : <tensor<2xf32>>
        %q2 = tt.advance %q, [%c2] : <tensor<2xf32>>
        scf.yield %p2, %q2 : !tt.ptr<tensor<2xf32>>, !tt.ptr<tensor<2xf32>>
      }`;
    expect(await out(body, 6)).toEqual([0, 4, 8, 0, -1, -1]);
  });

  test.each([
    ["tensor<4xf32>", "experimental_"],
    ["tensor<4xf32>", ""],
    ["4xf32", ""],
  ])("a descriptor of %s is chosen at run time, with %sdescriptor_load", async (tile, prefix) => {
    const type = `!tt.tensordesc<${tile}>`;
    const body = `
      %near = tt.make_tensor_descriptor %x, [%c2], [%one] : <f32>, <${tile}>
      %far = tt.make_tensor_descriptor %x, [%n], [%four] : <f32>, <${tile}>
      %to = tt.make_tensor_descriptor %out, [%n], [%one] : <f32>, <${tile}>
      %is = arith.cmpi sgt, %n, %c2 : i32
      %picked = arith.select %is, %far, %near : ${type}
      %from = scf.if %is -> (${type}) { scf.yield %picked : ${type} } else { scf.yield %near : ${type} }
      %v = tt.${prefix}descriptor_load %from[%c1] : ${type} -> tensor<4xf32>
      tt.${prefix}descriptor_store %to[%c0], %v : ${type}, tensor<4xf32>`;
    expect(await out(body, 4)).toEqual([4, 8, 0, -1]);
  });

  test("descriptors from the host gather, scatter, drop an axis and keep a maximum", async () => {
    const type = "!tt.tensordesc<1x2xf32>";
    const parameters = `%x: ${type}, %h: i32, %w: i32, %s: i64, %t: i64, %out: !tt.ptr<f32>`;
    const body = `
      %to = tt.make_tensor_descriptor %out, [%h, %c2], [%four, %one] : <f32>, <1x2xf32>
      %rows = tt.make_range {end = 3 : i32, start = 1 : i32} : tensor<2xi32>
      %v = tt.descriptor_gather %x[%rows, %c1] : (${type}, tensor<2xi32>, i32) -> tensor<2x2xf32>
      tt.descriptor_scatter %to[%rows, %c0], %v : ${type}, tensor<2xi32>, i32, tensor<2x2xf32>
      %line = tt.descriptor_load %x[%c0, %c0] : ${type} -> tensor<2xf32>
      tt.descriptor_reduce max, %to[%c0, %c0], %line : ${type}, tensor<2xf32>`;
    const args = { x: [-3, -0.5, ...count(10)], h: 3, w: 4, s: 4, t: 1 };
    expect(await out(body, 10, parameters, args)).toEqual([-1, -0.5, -1, -1, 3, 4, -1, -1, 7, 8]);
  });

  test("3.1 names e4m3 after another format, and has flags on a reshape", async () => {
    const body = `
      %small = tt.load %x : !tt.ptr<f8E4M3FNUZ>
      %v = tt.fp_to_fp %small : f8E4M3FNUZ -> f32
      %square = tt.splat %v : f32 -> tensor<2x2xf32>
      %line = tt.reshape %square {allow_reorder = true} : tensor<2x2xf32> -> tensor<4xf32>
      %sum = "tt.reduce"(%line) <{axis = 0 : i32}> ({
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        tt.reduce.return %c : f32
      }) : (tensor<4xf32>) -> f32
      tt.store %out, %sum : !tt.ptr<f32>`;
    const args = { x: new Typed("fp8e4nv", [448]) };
    expect(await out(body, 1, "%x: !tt.ptr<f8E4M3FNUZ>, %out: !tt.ptr<f32>", args)).toEqual([1792]);
  });
});

describe("reads as its present spelling", () => {
  const SET_UP = `%v = tt.load %x : !tt.ptr<f32>
    %is = arith.cmpi sgt, %n, %c2 : i32
    %t = tt.splat %n : i32 -> tensor<2x2xi32>
    %bytes = arith.trunci %t : tensor<2x2xi32> to tensor<2x2xi8>
    %acc = tt.splat %v : f32 -> tensor<2x2xf32>`;
  const DOT_TYPES = (b) => `tensor<2x2x${b}>, tensor<2x2xi8> * tensor<2x2x${b}> -> tensor<2x2xf32>`;
  const asRead = (line) => ttirOf(kernel(ARRAYS, `${SET_UP}\n${line}`), { optimize: false }).replace(/%\w+/g, "%");

  test.each([
    ['tt.assert %is, "few", "k.py", "k", 7 : i1', 'tt.assert %is, "few" : i1'],
    ['tt.print " n: " {hex = false} : %n : i32', 'tt.print " n: " {hex = false, isSigned = array<i32: 1>} : %n : i32'],
    ["ttg.barrier local|global_read loc(unknown)", "gpu.barrier"],
    ["tt.grid_dependency_wait\ntt.grid_dependency_launch_dependents", ""],
    [
      '%0 = tt.elementwise_inline_asm "griddepcontrol.wait;" {constraints = "=r", pure = false} -> i32',
      "%0 = ub.poison : i32",
    ],
    [
      '%0 = tt.load %x {cachePolicy = #tt.cache_policy<cache_modifier = cg>} : !tt.ptr<f32, "constant">',
      "%0 = tt.load %x : !tt.ptr<f32>",
    ],
    [
      "%0 = tt.reshape %t {allow_reorder = true} : tensor<2x2xi32> -> tensor<4xi32>",
      "%0 = tt.reshape %t allow_reorder : tensor<2x2xi32> -> tensor<4xi32>",
    ],
    [
      `%0 = tt.dot_scaled %bytes, %bytes, %bytes, %acc lhs = e5m2 rhs = e5m2 : ${DOT_TYPES("i8")}`,
      `%a = tt.bitcast %bytes : tensor<2x2xi8> -> tensor<2x2xf8E5M2>
       %b = tt.bitcast %bytes : tensor<2x2xi8> -> tensor<2x2xf8E5M2>
       %0 = tt.dot_scaled %a scale %bytes, %b, %acc lhs = e5m2 rhs = e5m2 : ${DOT_TYPES("f8E5M2")}`,
    ],
  ])("%s", (other, present) => expect(asRead(other)).toBe(asRead(present)));
});

test.each([
  ["%0 = tt.splat %n : (i32) -> tensor<4xi32>", /:7:22: error: this is IR from Triton 2\.x/],
  ["%0 = tt.load %x {cache = 1 : i32, evict = 1 : i32, isVolatile = false} : f32", /Triton 2\.x/],
  ['%0 = tt.elementwise_inline_asm "mov.b32 $0, 1;" {pure = true} -> i32', /:7:8: error: inline assembly is PTX/],
  ["%0 = tt.experimental_descriptor_load %x[%n] : !tt.ptr<f32> -> tensor<4xf32>", /only NVIDIA's hardware reads/],
  [
    "%0 = tt.bitcast %x {tt.pointer_range = 32 : i32} : !tt.ptr<f32> -> !tt.ptr<f8E4M3FNUZ>",
    /'f8E4M3FNUZ' is not a type/,
  ],
])("refuses %s", (line, message) => {
  expect(errorOf(() => ttirOf(kernel(ARRAYS, line))).message).toMatch(message);
});
