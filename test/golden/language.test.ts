// The tables of docs/language.md. Each name of `tl` is tried in a small kernel on every target.
import { expect, test, vi } from "vitest";
import { compile, load } from "../../src/driver/index.js";
import { findLibrary } from "../../src/frontend/library/index.js";
import { NUMBER_TYPES } from "../../src/frontend/lower/data-types.js";
import { CompileError } from "../../src/ir/index.js";
import { count, kernelText, Runner } from "../frontend/support.js";
import { expectSection, table } from "./pages.js";

const SET_UP = `i = tl.arange(0, 16)
x = tl.load(p + i)
k = x.to(tl.int32)
m = x[:, None] * x[None, :]
q = p.to(tl.pointer_type(tl.int32))
block = tl.make_block_ptr(p, [9], [1], [0], [16], [0])
desc = tl.make_tensor_descriptor(p, [9], [1], [16])`;

const MODULE =
  "@triton.jit\ndef add(a, b):\n    return a + b\nclass Pair:\n    first: tl.tensor\n    second: tl.tensor";

/** A use of each name, which stands for `$`. A line that starts with `for` or `while` is a statement. */
const USES = {
  "abs bitonic_merge ceil cos cumprod cumsum erf exp exp2 flip floor log log2 max min ravel": "$(x)",
  "rsqrt sigmoid sin softmax sort sqrt sqrt_rn sum to_tensor zeros_like": "$(x)",
  "add div_rn fdiv interleave join maximum minimum mul sub cat": "$(x, x + 1)",
  "broadcast pair_uniform_to_normal": "$(x, x)[0]",
  "clamp fma": "$(x, 1.0, 2.0)",
  "reduce_or uint_to_uniform_float xor_sum": "$(k)",
  "cdiv histogram max_constancy max_contiguous multiple_of topk umulhi": "$(k, 4)",
  "logical_and logical_or": "$(x > 1, x < 5)",
  "num_programs program_id": "$(0)",
  "rand randint randn": "$(7, k)",
  "rand4x randint4x randn4x": "$(7, k)[3]",
  "broadcast_to reshape view": "$(x, 1, 16)",
  "permute trans": "$(m, 1, 0)",
  "reduce associative_scan": "$(x, 0, add)",
  "atomic_add atomic_max atomic_min atomic_xchg atomic_store store": "$(p + i, x)",
  "atomic_and atomic_or atomic_xor": "$(q + i, k)",
  "assume device_assert": "$(tl.sum(x) > 0)",
  "device_print static_print": '$("x", x)',
  "range static_range": "for _ in $(3): x += x",
  "const constexpr_type tuple_type tensor tensor_descriptor void": "isinstance(x, $)",
  advance: "tl.load($(block, [1]))",
  arange: "$(0, 8)",
  atomic_cas: "$(q, 0, 1)",
  atomic_load: "$(p + i)",
  atomic_poll: "$(q, 0)",
  aggregate_replace: "$(Pair(x, k), first=m).first",
  block_type: "x.type == $(tl.float32, [16])",
  cast: "$(x, tl.int32)",
  condition: "while $(tl.sum(x) > 1): x *= 0.5",
  constexpr: "$(1)",
  CONSTEXPR_0: "$",
  debug_barrier: "$()",
  dot: "$(m, m)",
  dot_scaled: '$(m.to(tl.uint8), k[:, None].to(tl.uint8), "e2m1", m.to(tl.uint8), None, "e2m1")',
  dtype: 'x.to($("int32"))',
  "argmax argmin expand_dims unsqueeze": "$(x, 0)",
  expect_zero: "$(x, x == 0)",
  extern_elementwise: "$()",
  full: "$([4], 1, tl.int32)",
  gather: "$(x, 15 - i, 0)",
  get_int_dtype: "x.to($(16, True))",
  inline_asm_elementwise: "$()",
  item: "$(tl.sum(x, keep_dims=True))",
  load: "$(p + i, i < 9)",
  load_tensor_descriptor: "$(desc, [0])",
  make_block_ptr: "tl.load($(p, [9], [1], [0], [16], [0]))",
  make_tensor_descriptor: "$(p, [9], [1], [16]).load([0])",
  map_elementwise: "$(add, x, x)",
  philox: "$(7, k, k, k, k)[0]",
  philox_impl: "$(*[k.to(tl.uint32)] * 6)[0]",
  pi32_t: "tl.load(p.to($))",
  pointer_type: "tl.load(p.to($(tl.int8)))",
  PropagateNan: "tl.maximum(x, 1.0, $.ALL)",
  slice: "x[$(None, None, None), None]",
  split: "$(x.reshape(8, 2))[1]",
  squeeze: "$(x[None, :], 0)",
  static_assert: "$(True)",
  store_tensor_descriptor: "$(desc, [0], x)",
  swizzle2d: "$(k, k, 16, 16, 2)[0]",
  TRITON_MAX_TENSOR_NUMEL: "$",
  tuple: "$([x, x])[0]",
  where: "$(x > 1, x, 0)",
  zeros: "$([4], tl.int32)",
  [NUMBER_TYPES.map(({ pythonName }) => pythonName).join(" ")]: "tl.store(p.to(tl.pointer_type($)) + i, x * x)",
};

const COMPILED_OUT = ["device_assert", "device_print"];

async function outcome(attempt: () => unknown): Promise<string> {
  try {
    await attempt();
    return "yes";
  } catch (error) {
    if (error instanceof CompileError) return "**no**";
    throw error;
  }
}

async function rowFor(name: string, use: string, interpreter: Runner): Promise<string[]> {
  const code = /^(for|while) /.test(use) ? `${use}\nresult = x` : `result = ${use}`;
  const store = "if result is not None:\n    tl.store(out + tl.arange(0, result.numel), result.ravel())";
  const source = kernelText("p, out", `${SET_UP}\n${code}\n${store}`, MODULE);
  const kernel = load(source).kernel("k").with({ signature: "*fp32,*fp32" });
  const compiled = async (emit) =>
    (await outcome(() => compile(kernel, { emit }))).replace(
      "yes",
      COMPILED_OUT.includes(name) ? "with `debug`" : "yes",
    );
  const interpreted = await outcome(() => interpreter.launch(source, { p: count(32), out: count(256) }));
  return [`\`${name}\``, interpreted, await compiled("wasm"), await compiled("wgsl")];
}

const namesIn = (module: string) => findLibrary(module).attributeNames().sort();
const listed = (module: string) =>
  `${namesIn(module)
    .map((name) => `\`${name}\``)
    .join(", ")}\n`;

test("docs/language.md", async () => {
  for (const stream of ["log", "error"] as const) vi.spyOn(console, stream).mockImplementation(() => {});
  const uses = new Map(
    Object.entries(USES).flatMap(([names, use]) =>
      names.split(" ").map((name) => [name, use.replace("$", `tl.${name}`)]),
    ),
  );
  expect([...uses.keys()].sort()).toEqual(namesIn("triton.language"));

  const interpreter = new Runner("interp");
  const rows = [];
  for (const name of namesIn("triton.language")) rows.push(await rowFor(name, uses.get(name), interpreter));
  const sections = [
    `### \`tl\`\n\n${table(["Name", "Interpreter", "WebAssembly", "WebGPU"], rows)}`,
    `### \`libdevice\`\n\n${listed("libdevice")}`,
    `### \`triton_helpers\`\n\n${listed("triton_helpers")}`,
  ];
  await expectSection("docs/language.md", "names", sections.join("\n"));
});
