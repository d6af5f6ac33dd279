import { explain as explainLaunch } from "../../tools/explain/index.js";
import { EXIT } from "../exit.js";
import { renderExplanation } from "../explanation.js";
import type { LaunchFlags } from "../flags.js";
import { readLaunch } from "../launching.js";
import type { Terminal } from "../terminal.js";

export async function explain(file: string, flags: LaunchFlags, terminal: Terminal): Promise<number> {
  const launch = await readLaunch(file, flags, terminal, "optional");
  if (flags.save) terminal.note("explain does not run the whole launch, so nothing is saved");
  const target = flags.target === "wasm" || flags.target === "webgpu" ? flags.target : undefined;
  const explanation = await explainLaunch(launch, { target });
  if (flags.json) terminal.printJson(explanation);
  else terminal.print(...renderExplanation(explanation, terminal.style));
  return EXIT.success;
}
