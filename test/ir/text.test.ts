import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lower } from "../../src/driver/pipeline.js";
import {
  arith,
  Builder,
  fromBits,
  Module,
  NUMBER_TYPES,
  parseModule,
  printModule,
  SourceFile,
  tensorType,
  tt,
} from "../../src/ir/index.js";

const parse = (text) => parseModule(new SourceFile("in.ttir", text));
const kernel = (body) => `tt.func public @k(%p: !tt.ptr<i32>, %n: i32, %c: i1) {\n${body}\n}`;

function reparsed(build) {
  const module = Module.withKernel("k", []);
  const builder = new Builder(module.body);
  build(builder);
  builder.op(tt.Return, []);
  return [module, parse(printModule(module))];
}

describe("printing and parsing", () => {
  test("keeps the value of any constant", () => {
    const constants = fc.tuple(fc.constantFrom(...NUMBER_TYPES), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.boolean());
    fc.assert(
      fc.property(constants, ([element, bits, isTile]) => {
        const lane = fromBits(BigInt.asIntN(element.bits, bits), element);
        const [, copy] = reparsed((builder) => builder.constant(lane, isTile ? tensorType([4], element) : element));
        expect(copy.body.opsOf(arith.Constant)[0].attrs.value).toBe(lane);
      }),
      { numRuns: 2000, seed: 1 },
    );
  });

  test("keeps any string, and gives values distinct names whatever their hints", () => {
    const text = fc.string({ unit: "grapheme" });
    fc.assert(
      fc.property(text, fc.array(fc.oneof(text, fc.constantFrom("x", "x_0", "0", "cst"))), (message, names) => {
        const [module, copy] = reparsed((builder) => {
          builder.op(tt.Assert, [builder.bool(true)], { message });
          for (const name of names) builder.value(tt.ProgramId, [], { axis: "x" }).name = name;
        });
        expect(copy.body.opsOf(tt.Assert)[0].attrs.message).toBe(message);
        expect(printModule(copy)).toBe(printModule(module));
      }),
      { seed: 1 },
    );
  });

  test("drops the hints that disable_licm leaves on a loop", () => {
    const loop = (hints) => kernel(`scf.for %i = %n to %n step %n : i32 {\n} ${hints}\ntt.return`);
    const hinted = `#licm = #llvm.loop_licm<disable = true, versioningDisable = true>
      #hints = #llvm.loop_annotation<licm = #licm>
      ${loop("{llvm.loop_annotation = #hints, tt.flatten}")}`;
    expect(printModule(parse(hinted))).toBe(printModule(parse(loop(""))));
  });

  test("takes a scaled dot with either scale left out, and prints it the same", () => {
    const dots = [
      "%a scale %s, %b, %c0 lhs = e2m1 rhs = bf16 {fastMath = false} : tensor<2x2xi8>, tensor<2x1xi8> * tensor<4x2xbf16>",
      "%a, %a scale %s, %c0 lhs = e2m1 rhs = e2m1 {fastMath = true} : tensor<2x2xi8> * tensor<2x2xi8>, tensor<2x1xi8>",
    ].map((dot) => `tt.dot_scaled ${dot} -> tensor<2x2xf32>`);
    const tiles = Object.entries({ a: "2x2xi8", s: "2x1xi8", b: "4x2xbf16", c0: "2x2xf32" });
    const lines = [...tiles.map(([name, type]) => `%${name} = ub.poison : tensor<${type}>`), ...dots, "tt.return"];
    const printed = printModule(parse(kernel(lines.join("\n"))));
    for (const dot of dots) expect(printed).toContain(dot);
  });

  test("takes locations, hints and grouped results as Triton writes them", () => {
    const module = parse(`#loc = loc("a (b).py":1:0)
      module attributes {"ttg.num-warps" = 4 : i32} {
        tt.func public @k(%p: !tt.ptr<i32> {tt.divisibility = 16 : i32} loc("p"(#loc))) attributes {noinline = false} {
          %c-1_i32 = arith.constant -1 : i32 loc(#loc)
          %r:2 = scf.for %i = %c-1_i32 to %c-1_i32 step %c-1_i32 iter_args(%a = %c-1_i32, %q = %p) -> (i32, !tt.ptr<i32>)  : i32 {
            %b = arith.addi %a, %i {tt.divisibility = dense<8> : tensor<1xi32>} : i32 loc(callsite(#loc1 at #loc))
            scf.yield %b, %q : i32, !tt.ptr<i32>
          } {tt.flatten, tt.num_stages = 3 : i32} loc(#loc)
          tt.store %r#1, %r#0 evictionPolicy = evict_first : !tt.ptr<i32>
          tt.return
        } loc(#loc)
      } loc(#loc)
      #loc1 = loc(unknown)`);
    expect(module.parameterAttrs(0)).toEqual({ "tt.divisibility": 16 });
    expect(module.body.opsOf(tt.Store)[0].operands.map(({ index }) => index)).toEqual([1, 0]);
  });
});

test("branches that return early and join again become nested ifs", () => {
  const branches = kernel(`
      cf.cond_br %c, ^inner, ^join(%n : i32)
    ^inner:
      %x = tt.load %p : !tt.ptr<i32>
      %stop = arith.cmpi eq, %x, %n : i32
      cf.cond_br %stop, ^exit, ^join(%x : i32)
    ^exit:
      tt.return
    ^join(%chosen: i32):
      tt.store %p, %chosen : !tt.ptr<i32>
      tt.return`);
  expect(printModule(lower(parse(branches), "ttir"))).toMatchInlineSnapshot(`
    "module {
      tt.func public @k(%p: !tt.ptr<i32>, %n: i32, %c: i1) {
        %c0_i32 = arith.constant 0 : i32
        %c1_i32 = arith.constant 1 : i32
        %0, %1 = scf.if %c -> (i32, i32) {
          %x = tt.load %p : !tt.ptr<i32>
          %stop = arith.cmpi eq, %x, %n : i32
          %2 = arith.select %stop, %c1_i32, %c0_i32 : i32
          %3 = arith.select %stop, %c0_i32, %x : i32
          scf.yield %2, %3 : i32, i32
        } else {
          scf.yield %c0_i32, %n : i32, i32
        }
        %4 = arith.cmpi eq, %0, %c0_i32 : i32
        scf.if %4 {
          tt.store %p, %1 : !tt.ptr<i32>
        }
        tt.return
      }
    }
    "
  `);
});

test.each([
  ["%x = arith.adi %n, %n : i32", /in.ttir:2:6: error: 'arith.adi' is not an op.*did you mean 'arith.addi'/s],
  ["%x = arith.addi %n, %m : i32", /2:21: error: this value is not defined/],
  ["%x = arith.addi %n, %c : i32", /2:1: error: arith.addi: each operand should be i32, but is i1/],
  ["%x = arith.addf %n, %n : i32", /'lhs' must be floats, not i32/],
  ["%x = arith.addi %n, %n : i64", /should be i32, but is i64/],
  ["%n = arith.addi %n, %n : i32", /%n is already defined/],
  ["%x = tt.load %p : !tt.ptr<f32>", /2:19: error: the operand has the type !tt.ptr<i32>/],
  ["%x = tt.splat %n : i32 -> tensor<3xi32>", /3 is not the shape of a tile/],
  ["%x = scf.if %c -> (i32) { scf.yield %n : i32 }", /the operands of scf.yield should number 1, not 0/],
  ["scf.if %c { %x = arith.addi %n, %n : i32 }\ntt.store %p, %x : !tt.ptr<i32>", /3:14: error: this value is not/],
  ["cf.br ^a\n^a:\ncf.br ^a\n^b:", /a loop must be an scf.for or an scf.while/],
  ["tt.return", /nothing can follow a terminator/],
  [`tt.print "" {hex = ${"[".repeat(1000)}`, /nested more than/],
])("refuses %s", (body, message) => {
  expect(() => parse(kernel(`${body}\ntt.return`))).toThrow(message);
});

test("refuses to inline a function that calls itself", () => {
  const call = "tt.call @again() : () -> ()\ntt.return";
  const module = parse(`${kernel(call)}\ntt.func private @again() {\n${call}\n}`);
  expect(() => lower(module, "ttir")).toThrow(/calls are nested more than/);
});
