/** What the functions of `tl` need of their arguments, and what they give. */
import type { DType } from "../../abi/types.js";
import { externOverloads } from "../../ir/libdevice.js";
import { DataType, float32 } from "../lower/data-types.js";
import { type CallArguments, entry, type PyValue, Sequence, tuple } from "../python/values.js";
import { Flow, type FlowGraph } from "./flow.js";

/** The argument at a position, or with a name. */
type Argument = (position: number, name?: string) => PyValue;
type Rule = (graph: FlowGraph, argument: Argument, all: readonly PyValue[]) => PyValue;

function leftmostTerm(flow: Flow): Flow {
  let term = flow;
  while (term.kind === "sum") [term] = term.operands;
  return term;
}

function ofType(graph: FlowGraph, type: PyValue, source: PyValue): Flow {
  // The dtype of a descriptor is that of its elements.
  if (type instanceof Flow) return graph.needed.pointer.has(type) ? graph.load(type) : graph.add("choice", [type]);
  if (!(type instanceof DataType)) return graph.add("conversion", [source]);
  if (type.kind !== "pointer") return graph.add("conversion", [source], type.kind === "int" ? "integer" : type.kind);
  // A pointer is cast from a pointer, or made from an integer that was loaded.
  const origin = source instanceof Flow ? leftmostTerm(source) : undefined;
  if (origin?.kind === "load") graph.needInteger("i64", origin);
  else graph.need("pointer", source);
  return graph.add("conversion", [], "pointer");
}

const integers: Rule = (graph, _, all) => {
  graph.need("integer", ...all);
  return graph.add("conversion", [], "integer");
};

const floats: Rule = (graph, _, all) => {
  const result = graph.add("arithmetic", all, "float");
  graph.need("float", result);
  return result;
};

const access =
  (valueName: string): Rule =>
  (graph, argument) => {
    const [valueAt, maskAt] = valueName === "other" ? [2, 1] : [1, 2];
    const stored = graph.load(argument(0, "pointer"));
    // The method of a descriptor takes offsets first, and no mask.
    const offsets = argument(1, "offsets");
    if (offsets instanceof Sequence) graph.need("integer", offsets);
    else graph.need("bool", argument(maskAt, "mask"));
    const value = argument(offsets instanceof Sequence ? 2 : valueAt, valueName);
    graph.add("arithmetic", [stored, value]);
    if (value instanceof Flow) graph.stores.push([stored, value]);
    return stored;
  };

const blockAccess: Rule = (graph, argument) => {
  graph.need("pointer", argument(0, "base"));
  graph.need("integer", argument(1, "shape"), argument(2, "strides"), argument(1, "offsets"), argument(3, "offsets"));
  return argument(0, "base");
};

/** The integers that hold the bits of a float. */
const BITS_OF_WIDTH: Readonly<Record<number, DType>> = { 8: "u8", 16: "i16", 32: "i32", 64: "i64" };

const conversion: Rule = (graph, argument) => {
  const [source, type] = [argument(0, "input"), argument(1, "dtype")];
  if (argument(3, "bitcast") !== true || !(type instanceof DataType) || type.kind === "pointer")
    return ofType(graph, type, source);
  if (type.kind === "float" || type.bits === 8) graph.needInteger(BITS_OF_WIDTH[type.bits], source);
  return ofType(graph, type, null);
};

const dot: Rule = (graph, argument) => {
  const [a, b, wanted] = [argument(0, "input"), argument(1, "other"), argument(6, "out_dtype")];
  graph.match(a, b);
  for (const factor of graph.flowsIn(tuple([a, b]))) graph.widths.set(factor, "i8");
  const product = graph.add("arithmetic", [a, b, argument(2, "acc")]);
  if (wanted instanceof DataType && wanted.isInteger) graph.need("integer", product);
  return product;
};

const scaledDot: Rule = (graph, argument) => {
  for (const [position, side] of [
    [0, "lhs"],
    [3, "rhs"],
  ] as const) {
    graph.needInteger("u8", argument(position + 1, `${side}_scale`));
    const format = argument(position + 2, `${side}_format`);
    graph.needInteger(format === "bf16" || format === "fp16" ? "i16" : "u8", argument(position, side));
  }
  return graph.add("conversion", [], "float");
};

const RULES_BY_NAMES: Readonly<Record<string, Rule>> = {
  "program_id num_programs arange range static_range cdiv swizzle2d umulhi histogram randint randint4x philox":
    integers,
  "exp exp2 log log2 sin cos erf sqrt sqrt_rn rsqrt floor ceil div_rn fdiv fma clamp sigmoid softmax": floats,
  "rand rand4x randn randn4x": (graph, ...rest) => graph.add("conversion", [integers(graph, ...rest)], "float"),
  "argmax argmin": (graph) => graph.add("conversion", [], "integer"),
  "minimum maximum min max add sub mul": (graph, _, all) => graph.add("arithmetic", all),
  "make_block_ptr make_tensor_descriptor advance": blockAccess,
  "load load_tensor_descriptor": access("other"),
  store: access("value"),
  atomic_load: (graph, argument) => {
    graph.need("bool", argument(1, "mask"));
    return graph.load(argument(0, "pointer"));
  },
  "atomic_add atomic_max atomic_min atomic_xchg atomic_store": access("val"),
  "atomic_and atomic_or atomic_xor atomic_cas atomic_poll": (graph, argument) =>
    integers(graph, argument, [graph.load(argument(0, "pointer")), argument(1, "val")]),
  "cast to": conversion,
  dot,
  dot_scaled: scaledDot,
  // What it points to makes no difference here.
  pointer_type: () => float32.pointer,
  zeros: (graph, argument) => ofType(graph, argument(1, "dtype"), null),
  full: (graph, argument) => {
    const result = ofType(graph, argument(2, "dtype"), null);
    graph.add("arithmetic", [result, argument(1, "value")]);
    return result;
  },
  where: (graph, argument) => graph.add("choice", [argument(1, "x"), argument(2, "y")]),
  "join cat interleave": (graph, _, all) => graph.add("choice", all.slice(0, 2)),
  "jn yn": (graph, argument) => {
    graph.need("integer", argument(0, "n"));
    return floats(graph, argument, [argument(1, "x")]);
  },
  gather: (graph, argument) => {
    graph.need("integer", argument(1, "index"));
    return argument(0, "src");
  },
};

const RULES = Object.fromEntries(
  Object.entries(RULES_BY_NAMES).flatMap(([names, rule]) => names.split(" ").map((name) => [name, rule])),
);

/** Whether a function of libdevice takes nothing but floats, in one overload or another. */
function takesFloats(name: string): boolean {
  return name !== "abs" && externOverloads(name).some(({ operands }) => operands.every((type) => type === "fp32"));
}

/** A function with no rule of its own gives what its first argument is, as reductions and reshapes do. */
export function flowOfCall(graph: FlowGraph, qualifiedName: string, { positional, keywords }: CallArguments): PyValue {
  const argument: Argument = (position, name = "") => positional[position] ?? keywords.get(name) ?? null;
  const all = [...positional, ...keywords.values()];
  const name = qualifiedName.slice(qualifiedName.indexOf(".") + 1);
  const rule = qualifiedName.startsWith("libdevice.") && takesFloats(name) ? floats : entry(RULES, name);
  return rule ? rule(graph, argument, all) : (all[0] ?? null);
}
