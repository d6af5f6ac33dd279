import { formatTime } from "../../src/tools/words.js";
import { EXAMPLES } from "../examples.js";
import type { Compilation, Problem, Sketch } from "../protocol.js";
import { byId, html, options, show } from "./dom.js";
import { ExplainPanel } from "./explain-panel.js";
import { LaunchForm } from "./launch-form.js";
import { decodeLink, encodeLink } from "./link.js";
import { describeProblem } from "./problems.js";
import { RunPanel } from "./run-panel.js";
import { SourceEditor } from "./source-editor.js";
import { Stages } from "./stages.js";
import { Tabs } from "./tabs.js";
import { attachThemeButton } from "./theme.js";
import { WorkerClient } from "./worker-client.js";

const TYPING_PAUSE_MS = 200;
const NOTICE_MS = 4000;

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
const exampleMenu = byId<HTMLSelectElement>("example");

// Tracing may never end, so it has a worker of its own and cannot hold up the compiler's.
const compiler = new WorkerClient();
const explainer = new WorkerClient();

/** False for a sketch that came from a link, until the user asks for the kernel to run. */
let mayRun = false;
let typingTimer: number | undefined;

function currentSketch(): Sketch {
  return { source: editor.text, ...form.launch };
}

function open(sketch: Sketch, origin: "example" | "link"): void {
  mayRun = origin === "example";
  runPanel.stop();
  runPanel.markStale();
  editor.replace(sketch.source);
  form.replace(sketch);
  const names = Object.keys(EXAMPLES);
  const example = names.findIndex((name) => EXAMPLES[name].source === sketch.source);
  show(exampleMenu, html("option", { hidden: true }, "Examples"), ...options(names, example));
  void refresh();
}

function onEdit(): void {
  clearTimeout(typingTimer);
  runPanel.markStale();
  typingTimer = window.setTimeout(() => void Promise.all([refresh(), updateLink()]), TYPING_PAUSE_MS);
}

/** Each step gives up if a later refresh has taken its worker. */
async function refresh(): Promise<void> {
  const sketch = currentSketch();
  explainer.cancel();
  editor.underline("run", []);
  const outline = await compiler.call("outline", sketch);
  if (!outline) return;
  if (outline.problem) return showProblems([outline.problem]);
  form.show(outline.value);

  const compiled = await compiler.call("compile", sketch);
  if (!compiled) return;
  if (compiled.problem) return showProblems([compiled.problem]);
  showCompilation(compiled.value);
  await explain(sketch);
}

async function explain(sketch: Sketch): Promise<void> {
  const explained = await explainer.call("explain", sketch, { trace: mayRun });
  if (!explained) return;
  byId("explain").classList.toggle("stale", explained.problem !== undefined);
  if (explained.problem) explainPanel.showProblem(explained.problem);
  else explainPanel.show(explained.value, mayRun ? undefined : allowRunning);
}

function allowRunning(): void {
  if (mayRun) return;
  mayRun = true;
  void explain(currentSketch());
}

function showCompilation(compilation: Compilation): void {
  stages.show(compilation);
  const refusals = Object.values(compilation.pipelines).flatMap(({ problem }) => problem ?? []);
  showProblems(refusals);
  // One target may refuse what the other compiles, and the stages are then still current.
  document.body.classList.remove("broken");
  byId("status").textContent = `Compiled in ${formatTime(compilation.milliseconds)}`;
}

function showProblems(problems: readonly Problem[]): void {
  editor.underline("compiler", problems);
  show(byId("problems"), ...problems.map((problem) => describeProblem(problem, goTo)));
  document.body.classList.add("broken");
  byId("status").textContent = "Does not compile";
}

async function updateLink(): Promise<void> {
  history.replaceState(null, "", await encodeLink(currentSketch()));
}

async function openLink(): Promise<void> {
  const linked = await decodeLink(location.hash);
  if (location.hash && !linked) notify("This link is damaged or cut short, so here is an example instead.");
  open(linked ?? Object.values(EXAMPLES)[0], location.hash ? "link" : "example");
}

async function share(): Promise<void> {
  await updateLink();
  try {
    await navigator.clipboard.writeText(location.href);
    notify("The link is copied. It holds the source and every field.");
  } catch {
    notify("Copy the link from the address bar. It holds the source and every field.");
  }
}

function notify(text: string): void {
  const notice = html("p", {}, text);
  show(byId("notice"), notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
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
exampleMenu.addEventListener("change", () => {
  open(EXAMPLES[exampleMenu.value], "example");
  void updateLink();
});
window.addEventListener(
  "keydown",
  ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && runOrStop(),
);
window.addEventListener("hashchange", openLink);
void openLink();
