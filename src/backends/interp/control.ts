import { CompileError, type Op, scf } from "../../ir/index.js";
import { type Action, type Machine, type Rules, rule, type Tiles } from "./machine.js";
import { copyTiles } from "./tile.js";

export const CONTROL_RULES: Rules = new Map([rule(scf.If, branch), rule(scf.For, forLoop), rule(scf.While, whileLoop)]);

function branch(op: Op, { operands: [condition], results }: Tiles, machine: Machine): Action {
  const [whenTrue, whenFalse] = op.regions.map((region) => machine.prepare(region));
  return () => {
    const taken = condition[0] ? whenTrue : whenFalse;
    taken.run();
    copyTiles(results, taken.yielded);
  };
}

function forLoop(op: Op, { operands: [start, end, step, ...initial], results }: Tiles, machine: Machine): Action {
  const body = machine.prepare(op.regions[0]);
  const [counter, ...carried] = body.args;
  return () => {
    if (start[0] < end[0] && step[0] <= 0) {
      throw new CompileError(`this loop would never end: its step is ${step[0]}`, op.location);
    }
    // Values pass through the results, since a trip may swap two of them.
    copyTiles(results, initial);
    for (let count = BigInt(start[0]); count < end[0]; count += BigInt(step[0])) {
      counter[0] = typeof start[0] === "bigint" ? count : Number(count);
      copyTiles(carried, results);
      body.run();
      copyTiles(results, body.yielded);
    }
  };
}

function whileLoop(op: Op, { operands: initial, results }: Tiles, machine: Machine): Action {
  const [test, body] = op.regions.map((region) => machine.prepare(region));
  const [condition, ...forwarded] = test.yielded;
  return () => {
    copyTiles(test.args, initial);
    for (test.run(); condition[0]; test.run()) {
      copyTiles(body.args, forwarded);
      body.run();
      copyTiles(test.args, body.yielded);
    }
    copyTiles(results, forwarded);
  };
}
