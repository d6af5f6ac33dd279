/** The expressions of `--grid`. */
import { CompileError } from "../../ir/diagnostics.js";
import type { PythonArguments } from "../api.js";
import { findLibrary, LIBRARIES } from "../library/index.js";
import { attempt, metered } from "../python/budget.js";
import { evaluate } from "../python/expressions.js";
import { fail, Sequence, toInt } from "../python/values.js";
import { nodesIn } from "../syntax/ast.js";
import { hostFrame, parseText, toPyValue } from "./constants.js";

const GRID_FUNCTIONS = ["cdiv", "next_power_of_2"];

/** The arguments and constexprs that a grid expression reads. */
export function gridNames(text: string): string[] {
  const builtins = new Set([...GRID_FUNCTIONS, ...LIBRARIES.builtins.names()]);
  return [
    ...new Set(
      nodesIn(parseText(text, "--grid")).flatMap((node) =>
        node.kind === "name" && !builtins.has(node.name) ? [node.name] : [],
      ),
    ),
  ];
}

/** One to three sizes, from expressions such as `cdiv(M, BM), cdiv(N, BN)`. */
export function evaluateGrid(text: string, args: PythonArguments): number[] {
  const node = parseText(text, "--grid");
  const frame = hostFrame();
  const { own } = frame.variables;
  const sizes = (): number[] => {
    for (const name of GRID_FUNCTIONS) own.set(name, findLibrary("triton")?.attribute(name) ?? null);
    for (const [name, given] of Object.entries(args)) {
      const value = attempt(() => toPyValue(name, given, hostFrame()));
      if (!(value instanceof CompileError)) own.set(name, value);
    }
    const grid = evaluate(node, frame);
    const axes = grid instanceof Sequence ? grid.items : [grid];
    if (axes.length < 1 || axes.length > 3) fail(`a grid has one to three axes, but this has ${axes.length}`);
    return axes.map((axis) => {
      if (typeof axis === "number" && !Number.isInteger(axis))
        fail(`the size ${axis} is not whole`, "round up with cdiv(a, b)");
      const size = typeof axis === "number" ? axis : Number(toInt(axis, "a size of the grid"));
      return size < 0 ? fail(`a size of the grid cannot be negative, but one is ${size}`) : size;
    });
  };
  return metered(() => frame.within(node, sizes));
}
