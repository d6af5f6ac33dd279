import { PORTABLE_WASM, type Target } from "../../src/abi/target.js";
import {
  arith,
  type Block,
  Builder,
  findViolation,
  type Lane,
  laneFunctionOf,
  Module,
  type Pass,
  type ScalarType,
  scf,
  tt,
  type Value,
} from "../../src/ir/index.js";

type Build = (builder: Builder, operands: Value[]) => readonly Value[];

/** A scalar function of `types`, after the passes, to be evaluated op by op. */
export function scalarFunction(types: ScalarType[], build: Build, passes: Pass[] = [], target: Target = PORTABLE_WASM) {
  const module = Module.withKernel(
    "f",
    types.map((type, index) => ({ name: `x${index}`, type })),
  );
  module.attrs = { target };
  const builder = new Builder(module.body);
  builder.op(tt.Return, build(builder, [...module.body.args]));
  for (const pass of passes) pass.run(module);
  const violation = findViolation(module);
  if (violation && !violation.op.is(tt.Func)) throw new Error(violation.message);
  const call = (...lanes: Lane[]): Lane[] => evaluate(module.body, lanes, new Map());
  return Object.assign(call, { module });
}

function evaluate(block: Block, args: Lane[], lanes: Map<Value, Lane>): Lane[] {
  const read = (values: readonly Value[]) => values.map((value) => lanes.get(value) as Lane);
  for (const [index, arg] of block.args.entries()) lanes.set(arg, args[index]);
  for (const op of block.ops.slice(0, -1)) {
    let results = read(op.operands);
    const [first, second] = op.regions.map((region) => (inputs: Lane[]) => evaluate(region, inputs, lanes));
    if (op.is(arith.Constant)) results = [op.attrs.value as Lane];
    else if (op.is(scf.If)) results = (results[0] ? first : second)([]);
    else if (op.is(scf.For)) {
      const [start, end, step] = results.splice(0, 3) as number[];
      for (let counter = start; counter < end; counter += step) results = first([counter, ...results]);
    } else if (op.is(scf.While)) {
      for (results = first(results); results.shift(); ) results = first(second(results));
    } else results = [laneFunctionOf(op)?.(...results) as Lane];
    for (const [index, result] of op.results.entries()) lanes.set(result, results[index]);
  }
  return read(block.terminator.operands);
}
