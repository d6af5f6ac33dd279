// Everything around the body of `main`: the header comment, the bindings, workgroup memory and the builtins.
import { type Parameter, WGSL_BLOCK } from "../../abi/compiled.js";
import { isArrayType } from "../../abi/types.js";
import {
  gpu,
  HALF_WORD,
  type Module,
  nameHintOf,
  parametersOf,
  type ShaderAttrs,
  shaderOf,
  type TypedBinding,
  UniqueNames,
  webGpuTargetOf,
} from "../../ir/index.js";
import { matrixTypeName } from "./types.js";
import type { Variables } from "./variables.js";

/** The names of what the body refers to. Each has a prefix, so that no name from a kernel can clash with WGSL's. */
export interface Globals {
  readonly slots: readonly string[];
  readonly bindings: readonly string[];
}

export function nameGlobals(module: Module): Globals {
  const names = new UniqueNames();
  const parameters = module.body.args.map((parameter) => names.fresh(nameHintOf(parameter) ?? "arg"));
  return {
    slots: parameters.map((name) => `p_${name}`),
    bindings: shaderOf(module).bindings.map((binding) => `b_${parameters[binding.parameters[0]]}`),
  };
}

const inert = (name: string): string => name.replace(/\W/g, "_");

function describeSlot({ name, type }: Parameter, index: number): string {
  const offset = String(WGSL_BLOCK.slots + index * WGSL_BLOCK.slotBytes).padStart(4);
  return `//   ${offset}  ${inert(name)}: ${isArrayType(type) ? `u32, the byte offset of this ${type} in its binding` : type}`;
}

function headerComment(module: Module): string[] {
  const { threads, bindings } = shaderOf(module);
  const parameters = parametersOf(module);
  return [
    `// ${inert(module.kernel.attrs.name)}, compiled by tilec. Each program is one workgroup; workgroup size: ${threads}.`,
    "// Binding 0 is a uniform block, with these byte offsets:",
    `//   ${String(WGSL_BLOCK.grid).padStart(4)}  the grid: 3 x u32`,
    `//   ${String(WGSL_BLOCK.origin).padStart(4)}  the program id of workgroup (0, 0, 0): 3 x u32`,
    ...parameters.map(describeSlot),
    ...bindings.map(({ access, parameters: held }, index) => {
      return `// Binding ${index + 1} (${access}) holds ${held.map((each) => inert(parameters[each].name)).join(", ")}.`;
    }),
  ];
}

export interface Features {
  readonly subgroups: boolean;
  readonly f16: boolean;
  readonly matrices: boolean;
}

function directives({ subgroups, f16, matrices }: Features): string[] {
  // The branches around these are uniform, but a matrix's address differs from one subgroup to the next.
  const forMatrices = [
    "enable chromium_experimental_subgroup_matrix;",
    "diagnostic(off, chromium.subgroup_matrix_uniformity);",
  ];
  return [
    ...(subgroups ? ["enable subgroups;"] : []),
    ...(f16 ? ["enable f16;"] : []),
    ...(matrices ? forMatrices : []),
  ];
}

function elementTypeOf({ words, atomic }: TypedBinding): string {
  if (atomic) return `atomic<${atomic === "signed" ? "i32" : "u32"}>`;
  return words === HALF_WORD ? "f16" : words === 1 ? "u32" : `vec${words}<u32>`;
}

function resources(module: Module, globals: Globals): string[] {
  const { bindings, quads, counters } = shaderOf(module);
  const slots = globals.slots.map((name, index) => `  ${index === 0 ? "@align(16) " : ""}${name}: vec2<u32>,`);
  return [
    ...["struct Arguments {", "  grid: vec3<u32>,", "  origin: vec3<u32>,", ...slots, "}", ""],
    "@group(0) @binding(0) var<uniform> args: Arguments;",
    ...bindings.map((binding, index) => {
      const variable = `var<storage, ${binding.access}> ${globals.bindings[index]}`;
      return `@group(0) @binding(${index + 1}) ${variable}: array<${elementTypeOf(binding)}>;`;
    }),
    ...(quads > 0 ? [`var<workgroup> quads: array<vec4<u32>, ${quads}>;`] : []),
    ...(counters > 0 ? [`var<workgroup> counters: array<atomic<u32>, ${counters}>;`] : []),
  ];
}

/** An array of its own can be loaded whole, which takes fewer barriers than a trip through `quads`. */
function workgroupMax({ threads, maxima = 0 }: ShaderAttrs): string[] {
  if (maxima === 0) return [];
  const others = Array.from({ length: maxima - 1 }, (_, before) => `each[${before + 1}]`);
  return [
    `var<workgroup> maxima: array<vec4<f16>, ${maxima}>;`,
    "",
    "fn workgroup_max(own: vec2<u32>, thread_id: u32) -> vec2<u32> {",
    `  if thread_id % ${threads / maxima}u == 0u { maxima[thread_id / ${threads / maxima}u] = bitcast<vec4<f16>>(own); }`,
    "  let each = workgroupUniformLoad(&maxima);",
    `  return bitcast<vec2<u32>>(${others.reduce((most, other) => `max(${most}, ${other})`, "each[0]")});`,
    "}",
  ];
}

/** NVIDIA's driver makes eight copies of any loop that it sees a product in, and then takes many seconds over them. */
function multiplyAdd(module: Module): string[] {
  const roles = ["left", "right", "result"] as const;
  const [left, right, result] = roles.map((role) => matrixTypeName(gpu.matrixType(role), webGpuTargetOf(module)));
  return [
    `fn multiply_add(left: ${left}, right: ${right},`,
    `                sum: ${result}) -> ${result} {`,
    "  return subgroupMatrixMultiplyAccumulate(left, right, sum);",
    "}",
  ];
}

/** WGSL does not relate `local_invocation_index` to subgroups, so with them a thread is numbered by its place in one. */
function entry(threads: number, { subgroups }: Features): string[] {
  const head = [`@compute @workgroup_size(${threads})`];
  const workgroup = "@builtin(workgroup_id) workgroup: vec3<u32>";
  if (!subgroups) return [...head, `fn main(${workgroup}, @builtin(local_invocation_index) thread_id: u32) {`];
  return [
    "// This needs every subgroup to be full.",
    ...head,
    `fn main(${workgroup}, @builtin(subgroup_id) subgroup: u32,`,
    "        @builtin(subgroup_size) lanes: u32, @builtin(subgroup_invocation_id) lane: u32) {",
    "  let thread_id = subgroup * lanes + lane;",
  ];
}

/** Ends a function that only declares a bank of variables, and starts the one that it hands the bank to. */
function handOnBank(members: readonly string[], bank: number, { subgroups }: Features): string[] {
  const numbers = subgroups ? ["thread_id", "lane"] : ["thread_id"];
  const earlier = Array.from({ length: bank }, (_, number) => `bank${number}`);
  const pointers = [...earlier, `bank${bank}`].map((name, number) => `${name}: ptr<function, Bank${number}>`);
  return [
    `  var bank: Bank${bank};`,
    `  with_bank${bank}(${["workgroup", ...numbers, ...earlier, "&bank"].join(", ")});`,
    "}",
    "",
    `struct Bank${bank} { ${members.join(" ")} }`,
    "",
    `fn with_bank${bank}(workgroup: vec3<u32>, ${[...numbers.map((name) => `${name}: u32`), ...pointers].join(", ")}) {`,
  ];
}

export function declarations(module: Module, globals: Globals, features: Features, variables: Variables): string[] {
  const sections = [
    headerComment(module),
    directives(features),
    resources(module, globals),
    workgroupMax(shaderOf(module)),
    features.matrices ? multiplyAdd(module) : [],
  ];
  return [
    ...sections.flatMap((lines) => (lines.length > 0 ? [...lines, ""] : [])),
    ...entry(shaderOf(module).threads, features),
    // With an automatic layout, a binding that goes unused would be dropped.
    `  ${["args", ...globals.bindings].map((name) => `_ = &${name};`).join(" ")}`,
    ...variables.banks.flatMap((members, bank) => handOnBank(members, bank, features)),
    ...variables.shared.map((line) => `  ${line}`),
  ];
}
