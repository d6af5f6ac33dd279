import type { ParameterType } from "../../abi/types.js";
import { Builder, Module, tt } from "../../ir/index.js";
import type { Known } from "../inference/index.js";
import { lowerFunctionBody } from "../lower/body.js";
import { dataTypeOf } from "../lower/data-types.js";
import type { JitFunction } from "../lower/jit-function.js";
import { constantTile, Tile } from "../lower/tile.js";
import { Frame, type Session, Variables } from "../python/frame.js";
import { fail } from "../python/values.js";

/** The constants may include globals. */
export function lowerKernel(
  { plain }: JitFunction,
  { constants, assemble }: Known,
  types: ReadonlyMap<string, ParameterType>,
): Module {
  const { node } = plain;
  const parameters = [...types].map(([name, type]) => ({ name, dtype: dataTypeOf(type) }));
  const module = Module.withKernel(
    node.name,
    parameters.map(({ name, dtype }) => ({ name, type: dtype.ir })),
    node.nameAt,
  );
  const builder = new Builder(module.body, undefined, node.nameAt);
  const variables = new Variables(plain.scope);
  for (const [name, value] of constants) variables.own.set(name, value);
  const globals = new Map([...constants].filter(([name]) => !node.parameters.some((own) => own.name === name)));
  for (const [i, { name, dtype }] of parameters.entries())
    variables.own.set(name, new Tile(builder, module.body.args[i], dtype));

  const session: Session = {
    builder,
    globals,
    numberAttribute: (value, name, frame) => constantTile(builder, value).attribute(name, frame),
  };
  const frame = new Frame(session, "kernel", plain.origin, variables);
  frame.within(node.nameAt, () => {
    if (node.parameters.some(({ stars }) => stars > 0))
      fail("a kernel cannot have *args or **kwargs", "name each parameter");
    assemble(variables.own);
    lowerFunctionBody(node.body, frame);
  });
  builder.location = node.nameAt;
  builder.op(tt.Return, []);
  return module;
}
