import { definePass, tt } from "../ir/index.js";
import { removeDeadCode } from "./cleanup/dce.js";

/** Only the interpreter checks assertions and prints, as Triton checks them only in its debug mode. */
export const dropDebugOps = definePass("drop-debug-ops", "Removes tt.assert and tt.print.", ({ body }) => {
  const debugOps = body.walk().filter((op) => op.is(tt.Assert) || op.is(tt.Print));
  for (const op of debugOps) op.erase();
  if (debugOps.length > 0) removeDeadCode(body);
});
