import { CompileError } from "../../ir/diagnostics.js";
import { SourceFile } from "../../ir/location.js";
import type { Arguments, ArrayArgument, Constant, Constexprs } from "../api.js";
import { findLibrary, LIBRARIES } from "../library/index.js";
import { HostArray } from "../library/torch.js";
import { DataType, findDataType } from "../lower/data-types.js";
import { JitFunction } from "../lower/jit-function.js";
import { attempt, deeper, metered } from "../python/budget.js";
import { Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import { Frame, type Origin, type Scope, Variables } from "../python/frame.js";
import * as py from "../python/values.js";
import { PyObject, type PyValue, Sequence } from "../python/values.js";
import { type Expression, nodesIn, textOf } from "../syntax/ast.js";
import { parseExpression } from "../syntax/parser.js";
import { orUndefined } from "./decorations.js";

function parseText(text: string, name: string): Expression {
  return parseExpression({ source: new SourceFile(name, text), start: 0, end: text.length });
}

const NO_FILE: Origin = { isLibrary: false, import: (name) => LIBRARIES.module(name) ?? null };

export function hostFrame(scope: Scope = LIBRARIES.builtins, origin = NO_FILE): Frame {
  return new Frame({}, "host", origin, new Variables(scope));
}

/** `frame` is where an expression is evaluated. */
export function toPyValue(name: string, given: Constant | ArrayArgument, frame: Frame): PyValue {
  if (typeof given !== "object" || given === null) return given;
  if ("array" in given) return new HostArray(name, given);
  if (!("python" in given)) return py.tuple(given.map((item) => toPyValue(name, item, frame)));
  const node = parseText(given.python, `-D ${name}`);
  const value = attempt(() => evaluate(node, frame));
  if (!(value instanceof CompileError)) return value;
  if (node.kind !== "name") throw value;
  const type = findDataType(node.name);
  const help = type
    ? `for the type, write ${type.repr()}`
    : `for a string, keep its quotes from the shell: -D "${name}='${node.name}'"`;
  throw new CompileError(value.diagnostic.message, node, help);
}

/** Undefined for a value that no expression names. */
function toConstant(value: PyValue): Constant | undefined {
  if (!(value instanceof PyObject)) return value;
  if (value instanceof DataType || value instanceof JitFunction) return { python: value.repr() };
  if (value instanceof Native) return { python: value.name };
  const items =
    value instanceof Sequence && value.constructor === Sequence
      ? deeper(() => value.items.map(toConstant))
      : [undefined];
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** Leaves out the values that no expression names. */
export function toConstexprs(values: Iterable<readonly [string, PyValue]>): Constexprs {
  const constexprs: [string, Constant][] = [];
  for (const [name, value] of values) {
    const constant = orUndefined(() => toConstant(value));
    if (constant !== undefined) constexprs.push([name, constant]);
  }
  return Object.fromEntries(constexprs);
}

/** As Python would print it. Different constants have different texts. */
export function formatConstant(constant: Constant): string {
  if (typeof constant !== "object" || constant === null) return py.reprOfPrimitive(constant);
  if ("python" in constant) return constant.python;
  return `(${constant.map(formatConstant).join(", ")}${constant.length === 1 ? "," : ""})`;
}

/** The value of a `-D` flag; errors name `flag` as their file. What needs the kernel's module stays an expression. */
export function parseConstant(text: string, flag: string): Constant {
  const node = parseText(text.trim().replace(/^[+-]?(inf|nan)$/, "float('$&')"), flag);
  const value = metered(() => attempt(() => evaluate(node, hostFrame())));
  if (value instanceof CompileError && !nodesIn(node).some(({ kind }) => kind === "name")) throw value;
  const constant = value instanceof CompileError ? undefined : metered(() => toConstant(value));
  return constant === undefined ? { python: textOf(node) } : constant;
}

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
export function evaluateGrid(text: string, args: Arguments): number[] {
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
    if (axes.length < 1 || axes.length > 3) py.fail(`a grid has one to three axes, but this has ${axes.length}`);
    return axes.map((axis) => {
      if (typeof axis === "number" && !Number.isInteger(axis))
        py.fail(`the size ${axis} is not whole`, "round up with cdiv(a, b)");
      const size = typeof axis === "number" ? axis : Number(py.toInt(axis, "a size of the grid"));
      return size < 0 ? py.fail(`a size of the grid cannot be negative, but one is ${size}`) : size;
    });
  };
  return metered(() => frame.within(node, sizes));
}
