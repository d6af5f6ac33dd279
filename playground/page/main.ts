import { formatTime } from "../../src/tools/words.js";
import { EXAMPLES } from "../examples.js";
import type { Compilation, Problem, Sketch } from "../protocol.js";
import { addEntry, type Entry, readEntry, replaceEntry, saveDraft } from "./address.js";
import { byId, html, options, show } from "./dom.js";
import { ExplainPanel } from "./explain-panel.js";
import { ExportDialog } from "./export-dialog.js";
import { LaunchForm } from "./launch-form.js";
import { copy, notify } from "./notice.js";
import { drawFusion } from "./pictures/fusion.js";
import { describeProblem } from "./problems.js";
import { RunPanel } from "./run-panel.js";
import { SourceEditor } from "./source-editor.js";
import { Stages } from "./stages.js";
import { Tabs } from "./tabs.js";
import { attachThemeButton } from "./theme.js";
import { WorkerClient } from "./worker-client.js";

const TYPING_PAUSE_MS = 200;
const [FIRST_EXAMPLE] = Object.values(EXAMPLES);

const goTo = (offset: number): void => editor.goTo(offset);

const editor = new SourceEditor(byId("source"), { onEdit, onPoint: (line) => stages.point(line) });
const stages = new Stages((lines) => editor.light(lines));
const form = new LaunchForm(onEdit);
const explainPanel = new ExplainPanel();
const runPanel = new RunPanel({ onFindings: (findings) => editor.underline("run", findings), goTo });
const panelTabs = new Tabs(byId("panel-tabs"), ["Explain", "Results"], "Explain", (name) => {
  byId("explain").hidden = name !== "Explain";
  byId("results").hidden = name !== "Results";
});
const exportDialog = new ExportDialog();
const specialise = byId<HTMLInputElement>("specialise");
const exampleMenu = byId<HTMLSelectElement>("example");

// Tracing may never end, so it has a worker of its own and cannot hold up the compiler's.
const compiler = new WorkerClient();
const explainer = new WorkerClient();

let mayRun: Entry["mayRun"] = false;
let typingTimer: number | undefined;

function currentSketch(): Sketch {
  return { source: editor.text, ...form.launch };
}

function open(entry: Entry): void {
  clearTimeout(typingTimer);
  mayRun = entry.mayRun;
  runPanel.stop();
  runPanel.markStale();
  editor.replace(entry.sketch.source);
  form.replace(entry.sketch);
  void refresh();
}

function onEdit(): void {
  clearTimeout(typingTimer);
  saveDraft(currentSketch());
  runPanel.markStale();
  typingTimer = window.setTimeout(() => {
    save();
    void refresh();
  }, TYPING_PAUSE_MS);
}

function save(): void {
  replaceEntry({ sketch: currentSketch(), mayRun });
}

/** Each step gives up if a later refresh has taken its worker. */
async function refresh(): Promise<void> {
  const sketch = currentSketch();
  const names = Object.keys(EXAMPLES);
  const example = names.findIndex((name) => EXAMPLES[name].source === sketch.source);
  show(exampleMenu, html("option", { hidden: true }, "Examples"), ...options(names, example));
  explainer.cancel();
  explainPanel.showProblem(undefined);
  editor.underline("run", []);
  const outline = await compiler.call("outline", sketch);
  if (!outline) return;
  if (outline.problem) return showFailure(outline.problem);
  form.show(outline.value);
  document.body.classList.toggle("function", outline.value.isFunction);

  const compiled = await compiler.call("compile", sketch, { specialise: specialise.checked });
  if (!compiled) return;
  if (compiled.problem) return showFailure(compiled.problem);
  showCompilation(compiled.value);
  await explain(sketch);
}

async function explain(sketch: Sketch): Promise<void> {
  const explained = await explainer.call("explain", sketch, { trace: mayRun });
  if (!explained) return;
  const { problem, value } = explained;
  byId("explain").classList.toggle("stale", problem !== undefined);
  // The form already shows a fault in a field.
  if (problem) explainPanel.showProblem(problem.field ? undefined : problem);
  else if ("fused" in value) show(byId("fusion"), ...drawFusion(value));
  else explainPanel.show(value, mayRun ? undefined : allowRunning);
}

function allowRunning(): void {
  if (mayRun) return;
  mayRun = true;
  save();
  void explain(currentSketch());
}

function showCompilation(compilation: Compilation): void {
  stages.show(compilation);
  // One target may refuse what the other compiles, and the stages are then still current.
  showProblems(Object.values(compilation.pipelines).flatMap(({ problem }) => problem ?? []));
  form.showProblem(compilation.launchProblem);
  document.body.classList.remove("broken");
  byId("status").textContent = `Compiled in ${formatTime(compilation.milliseconds)}`;
}

function showFailure(problem: Problem): void {
  showProblems([problem]);
  form.showProblem(problem.field ? problem : undefined);
  document.body.classList.add("broken");
  byId("status").textContent = "Does not compile";
}

function showProblems(problems: readonly Problem[]): void {
  editor.underline("compiler", problems);
  show(byId("problems"), ...problems.map((problem) => describeProblem(problem, goTo)));
}

async function openAddress(): Promise<void> {
  clearTimeout(typingTimer);
  const entry = await readEntry(FIRST_EXAMPLE);
  if (!entry) notify("This link is damaged or cut short, so here is an example instead.");
  open(entry ?? { sketch: FIRST_EXAMPLE, mayRun: true });
}

/** An example gets a place of its own in the history, so that Back returns to the user's work. */
function openExample(): void {
  const entry = { sketch: EXAMPLES[exampleMenu.value], mayRun: true };
  save();
  addEntry(entry);
  open(entry);
}

async function share(): Promise<void> {
  save();
  const where = (await copy(location.href)) ? "The link is copied." : "Copy the link from the address bar.";
  notify(`${where} It holds the source and every field.`);
}

function runOrStop(): void {
  if (runPanel.running) {
    runPanel.stop();
    return;
  }
  panelTabs.select("Results");
  byId("results").scrollIntoView({ block: "nearest" });
  void runPanel.run(currentSketch());
}

attachThemeButton(byId("theme"));
byId("share").addEventListener("click", share);
byId("run").addEventListener("click", runOrStop);
byId("export").addEventListener("click", () => exportDialog.open(currentSketch()));
specialise.addEventListener("change", refresh);
exampleMenu.addEventListener("change", openExample);
window.addEventListener(
  "keydown",
  ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && runOrStop(),
);
window.addEventListener("hashchange", openAddress);
void openAddress();
