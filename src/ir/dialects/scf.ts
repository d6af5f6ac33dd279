import { anyInt, anyType, bool, demand, demandTypes, variadic } from "../constraints.js";
import type { Block } from "../core.js";
import { defineOp, type OpDef, typesOf } from "../definition.js";
import { forSyntax, ifSyntax, whileSyntax } from "../text/control-syntax.js";
import { i1, type Type } from "../types.js";
import { commonType } from "./families.js";

/** What a region takes, and the terminator with which it hands values back. */
interface RegionRule {
  readonly takes: readonly Type[];
  readonly endsIn: OpDef;
  readonly gives: readonly Type[];
}

export function demandRegion(region: Block, { takes, endsIn, gives }: RegionRule): void {
  demandTypes(typesOf(region.args), takes, "the region's arguments");
  demand(region.last?.def === endsIn, `the region must end in ${endsIn.name}`);
  demandTypes(typesOf(region.last.operands), gives, `the operands of ${endsIn.name}`);
}

export function terminator(name: string, summary: string): OpDef {
  return defineOp({
    name,
    summary,
    traits: ["terminator"],
    operands: { values: variadic(anyType) },
    syntax: "$* attrs [: type($*)]",
  });
}

export const Yield = terminator("scf.yield", "Ends a region, and hands values to the op that holds it.");

export const Condition = defineOp({
  name: "scf.condition",
  summary: "Ends the first region of scf.while. The values go to the body if the condition holds, or else out.",
  traits: ["terminator"],
  operands: { condition: bool, values: variadic(anyType) },
  syntax: "($0) $* attrs [: type($*)]",
});

export const For = defineOp({
  name: "scf.for",
  summary:
    "Counts from `start` while below `end`, signed, by a positive `step`, carrying values from trip to trip. " +
    "The counter never wraps.",
  operands: { start: anyInt, end: anyInt, step: anyInt, initial: variadic(anyType) },
  regions: 1,
  syntax: forSyntax(Yield),
  infer: (operands) => operands.slice(3),
  verify({ operands, results, regions: [body] }) {
    const counter = commonType(typesOf(operands.slice(0, 3)));
    demandRegion(body, { takes: [counter, ...typesOf(results)], endsIn: Yield, gives: typesOf(results) });
  },
});

export const If = defineOp({
  name: "scf.if",
  summary: "Runs the first region if the condition holds, or else the second, and gives what that one yields.",
  operands: { condition: bool },
  result: variadic(anyType),
  regions: 2,
  syntax: ifSyntax(Yield),
  verify({ results, regions }) {
    for (const region of regions) demandRegion(region, { takes: [], endsIn: Yield, gives: typesOf(results) });
  },
});

export const While = defineOp({
  name: "scf.while",
  summary: "Runs its first region, which ends in scf.condition, and its body in turn until the condition fails.",
  operands: { initial: variadic(anyType) },
  result: variadic(anyType),
  regions: 2,
  syntax: whileSyntax,
  verify({ operands, results, regions: [test, body] }) {
    demandRegion(test, { takes: typesOf(operands), endsIn: Condition, gives: [i1, ...typesOf(results)] });
    demandRegion(body, { takes: typesOf(results), endsIn: Yield, gives: typesOf(operands) });
  },
});
