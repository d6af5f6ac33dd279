import type { ParameterType } from "../../abi/types.js";
import { Builder, Module, tt } from "../../ir/index.js";
import { lowerFunctionBody } from "../lower/body.js";
import { dataTypeOf } from "../lower/data-types.js";
import type { JitFunction } from "../lower/jit-function.js";
import { constantTile, Tile } from "../lower/tile.js";
import { Frame, type Session, Variables } from "../python/frame.js";
import { fail, type PyValue } from "../python/values.js";

/** `constants` may hold globals as well as parameters. */
export function lowerKernel(
  { plain }: JitFunction,
  types: ReadonlyMap<string, ParameterType>,
  constants: ReadonlyMap<string, PyValue>,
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
  const globals = new Map<string, PyValue>();
  for (const [name, value] of constants)
    (node.parameters.some((own) => own.name === name) ? variables.own : globals).set(name, value);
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
    lowerFunctionBody(node.body, frame);
  });
  builder.location = node.nameAt;
  builder.op(tt.Return, []);
  return module;
}
