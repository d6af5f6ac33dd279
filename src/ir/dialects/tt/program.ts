import {
  anyLanes,
  anyType,
  bool,
  boolAttr,
  boolLike,
  demand,
  dictionaryAttr,
  intAttr,
  listOf,
  oneOf,
  stringAttr,
  variadic,
} from "../../constraints.js";
import { defineOp } from "../../definition.js";
import { funcSyntax } from "../../text/control-syntax.js";
import { i32 } from "../../types.js";
import { terminator } from "../scf.js";

export const Return = terminator("tt.return", "Ends a function.");

export const Func = defineOp({
  name: "tt.func",
  summary: "A function. The public one is the kernel; its parameters are the arguments of the region.",
  traits: ["writes"],
  attrs: { name: stringAttr, visibility: oneOf("public", "private"), parameters: listOf(dictionaryAttr) },
  regions: 1,
  syntax: funcSyntax,
  verify({ attrs, parent, regions: [body] }) {
    demand(!parent, "functions do not nest");
    demand(body.last?.is(Return), "a function must end in tt.return");
    demand(attrs.parameters.length === body.args.length, "each parameter needs its attributes");
    demand(attrs.visibility === "private" || body.last?.operands.length === 0, "a kernel returns nothing");
  },
});

export const Call = defineOp({
  name: "tt.call",
  summary: "Calls a private function. Only Triton's own IR has calls, and they are inlined first.",
  traits: ["writes"],
  operands: { arguments: variadic(anyType) },
  attrs: { callee: stringAttr },
  result: variadic(anyType),
  syntax: "symbol(@callee)($*) attrs : signature",
});

export const GRID_AXES = ["x", "y", "z"] as const;

const GRID_QUERY = {
  traits: ["pure"],
  attrs: { axis: oneOf(...GRID_AXES) },
  syntax: "@axis attrs : type(result)",
  infer: () => i32,
} as const;

export const ProgramId = defineOp({
  ...GRID_QUERY,
  name: "tt.get_program_id",
  summary: "This program's place along an axis of the grid.",
});

export const NumPrograms = defineOp({
  ...GRID_QUERY,
  name: "tt.get_num_programs",
  summary: "The size of the grid along an axis.",
});

export const Assert = defineOp({
  name: "tt.assert",
  summary: "Fails unless every lane is true. Only code that is compiled for debugging keeps it.",
  traits: ["writes"],
  operands: { condition: boolLike },
  attrs: { message: stringAttr },
  syntax: "$0, string(@message) attrs : type($0)",
});

export const Print = defineOp({
  name: "tt.print",
  summary: "Prints values. Only code that is compiled for debugging keeps it.",
  traits: ["writes"],
  operands: { values: variadic(anyLanes) },
  attrs: { prefix: stringAttr, hex: boolAttr, isSigned: listOf(intAttr) },
  syntax: "string(@prefix) attrs [: $* : type($*)]",
});

export const Assume = defineOp({
  name: "llvm.intr.assume",
  summary: "A promise that the condition holds. It is accepted and not relied on.",
  traits: ["pure"],
  operands: { condition: bool },
  syntax: "$0 : type($0)",
});

export const Poison = defineOp({
  name: "ub.poison",
  summary: "A value that is never looked at.",
  traits: ["pure"],
  result: anyLanes,
  syntax: ": type(result)",
});
