import type { ParameterType } from "../../abi/types.js";
import { Builder, Module, tt } from "../../ir/index.js";
import type { Known } from "../inference/index.js";
import { asAssigned, lowerFunctionBody } from "../lower/body.js";
import { type DataType, dataTypeOf } from "../lower/data-types.js";
import type { JitFunction } from "../lower/jit-function.js";
import { tritonAttribute } from "../lower/structure.js";
import { Tile } from "../lower/tile.js";
import { Frame, type Session, Variables } from "../python/frame.js";
import { fail } from "../python/values.js";
import { isConst } from "./parameters.js";

/** The constants may include globals. */
export function lowerKernel(
  { plain }: JitFunction,
  { constants, assemble }: Known,
  types: ReadonlyMap<string, ParameterType>,
  { isTrial }: Pick<Session, "isTrial"> = {},
): Module {
  const { node } = plain;
  const parameters = [...types].map(([name, type]) => ({ name, dtype: typeOf(name, type, plain) }));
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
    isTrial,
    globals,
    attribute: tritonAttribute,
    assigned: (name, value, frame) => asAssigned(name, value, frame, "return"),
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

function typeOf(name: string, type: ParameterType, plain: JitFunction["plain"]): DataType {
  const given = dataTypeOf(type);
  const { pointee } = given.traits;
  return pointee && isConst(name, plain) ? pointee.constPointer : given;
}
