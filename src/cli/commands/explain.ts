import { isFunction } from "../../driver/index.js";
import { explainFunction } from "../../tools/explain/function.js";
import { explain as explainLaunch } from "../../tools/explain/index.js";
import { EXIT } from "../exit.js";
import { renderExplanation } from "../explanation.js";
import type { LaunchFlags } from "../flags.js";
import { renderFunctionExplanation } from "../function-explanation.js";
import { readLaunch } from "../launching.js";
import type { Terminal } from "../terminal.js";

export async function explain(file: string, flags: LaunchFlags, terminal: Terminal): Promise<number> {
  const launch = await readLaunch(file, flags, terminal, "optional");
  if (flags.save) terminal.note("explain does not run the whole launch, so nothing is saved");
  const target = flags.target === "wasm" || flags.target === "webgpu" ? flags.target : undefined;
  if (isFunction(launch.kernel)) {
    const explanation = await explainFunction(launch, target);
    if (flags.json) terminal.printJson(explanation);
    else terminal.print(...renderFunctionExplanation(explanation, flags.opt, terminal.style));
    return EXIT.success;
  }
  const explanation = await explainLaunch(launch, { target });
  if (flags.json) terminal.printJson(explanation);
  else terminal.print(...renderExplanation(explanation, terminal.style));
  return EXIT.success;
}
