import { definePass, tt } from "../ir/index.js";
import { removeDeadCode } from "./cleanup/dce.js";

/** As in Triton, assertions cost nothing unless they are asked for. `log-messages` has then replaced them. */
export const dropDebugOps = definePass("drop-debug-ops", "Removes tt.assert and tt.print.", ({ body }) => {
  const debugOps = body.walk().filter((op) => op.is(tt.Assert) || op.is(tt.Print));
  for (const op of debugOps) op.erase();
  if (debugOps.length > 0) removeDeadCode(body);
});
