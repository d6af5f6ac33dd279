/**
 * Replaces each call by a copy of the function's body, and removes the private functions.
 *   before:  %y = tt.call @twice(%x) : (f32) -> f32
 *   after:   %y = arith.addf %x, %x : f32
 */
import { Builder, CompileError, definePass, type Module, type OpOf, tt, typesOf, type Value } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";

export const inline = definePass("inline", "Replaces calls by the bodies of their functions.", (module) => {
  let inlinedOps = 0;
  for (let depth = 0, calls = module.body.opsOf(tt.Call); calls.length > 0; calls = module.body.opsOf(tt.Call)) {
    if (++depth > LIMITS.callDepth) {
      throw new CompileError(`calls are nested more than ${LIMITS.callDepth} deep`, calls[0].location);
    }
    for (const call of calls) {
      const builder = Builder.before(call);
      builder.onInsert = () => {
        if (++inlinedOps <= LIMITS.inlinedOps) return;
        throw new CompileError(`inlining makes more than ${LIMITS.inlinedOps} ops`, call.location);
      };
      call.replaceWith(builder.inline(calleeOf(call, module).regions[0], call.operands));
    }
  }
  for (const func of module.functions.ops) if (func !== module.kernel) func.erase();
});

function calleeOf(call: OpOf<typeof tt.Call>, module: Module): OpOf<typeof tt.Func> {
  const { callee } = call.attrs;
  const func = module.functions.ops.find((op) => op !== module.kernel && op.attrs.name === callee);
  if (!func?.is(tt.Func)) throw new CompileError(`there is no private function @${callee}`, call.location);
  const [body] = func.regions;
  const signature = (...lists: (readonly Value[])[]): string =>
    lists.map((values) => `(${typesOf(values).map(({ text }) => text)})`).join(" -> ");
  const expected = signature(body.args, body.terminator.operands);
  if (signature(call.operands, call.results) === expected) return func;
  throw new CompileError(`@${callee} has the type ${expected}`, call.location);
}
