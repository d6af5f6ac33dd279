import { counted, formatTime, withCommas } from "../../src/tools/words.js";
import type { Checked, Measured, Outcome, Problem, Sketch, TargetName } from "../protocol.js";
import { byId, type Child, html, show } from "./dom.js";
import { drawSparkline } from "./pictures/sparkline.js";
import { describeProblem } from "./problems.js";
import { WorkerClient } from "./worker-client.js";

export interface RunListener {
  onFindings(findings: readonly Problem[]): void;
  goTo(offset: number): void;
}

type Card = "check" | TargetName;

const NO_WEBGPU = "This browser offers no WebGPU adapter, so kernels run on WebAssembly alone.";

/** Checks a launch, then runs and times it on each target. */
export class RunPanel {
  private readonly worker = new WorkerClient();
  private readonly button = byId("run");
  private readonly hasWebGpu = findAdapter();
  private hasRun = false;
  running = false;

  constructor(private readonly listener: RunListener) {
    void this.hasWebGpu.then((present) => {
      byId("no-webgpu").hidden = present;
      if (!present) say("webgpu", NO_WEBGPU);
    });
  }

  async run(sketch: Sketch): Promise<void> {
    this.setRunning(true);
    this.hasRun = true;
    byId("results").classList.remove("stale");
    // The GPU comes last. An endless kernel can be stopped before that, but not once a GPU has it.
    const targets: TargetName[] = (await this.hasWebGpu) ? ["wasm", "webgpu"] : ["wasm"];
    for (const target of targets) say(target, "Waiting…");
    const checked = await this.fill(
      "check",
      () => this.worker.call("check", sketch),
      (value) => describeChecked(value, this.listener),
    );
    this.listener.onFindings(checked?.findings ?? []);
    for (const target of targets) {
      const verdict = checked?.targets.find((each) => each.target === target);
      if (verdict?.outcome === "agrees" || verdict?.outcome === "differs") {
        await this.fill(target, () => this.worker.call("measure", sketch, target), describeMeasured);
      } else say(target, this.running ? `Not run: ${verdict?.detail ?? "the errors come first"}.` : "Stopped.");
    }
    this.stop();
  }

  /** The results are no longer those of what the page shows. */
  markStale(): void {
    byId("results").classList.toggle("stale", this.hasRun);
  }

  /** Also frees all that the run allocated. */
  stop(): void {
    this.setRunning(false);
    this.worker.stop();
  }

  /** Shows a job's progress and outcome on its card, and gives its value if it has one. */
  private async fill<T>(
    card: Card,
    job: () => Promise<Outcome<T> | undefined>,
    describe: (value: T) => Child[],
  ): Promise<T | undefined> {
    say(card, "Running…");
    const outcome = this.running ? await job() : undefined;
    if (!outcome) say(card, "Stopped.");
    else if (outcome.problem) show(byId(`run-${card}`), describeProblem(outcome.problem, this.listener.goTo));
    else show(byId(`run-${card}`), ...describe(outcome.value));
    return outcome?.value;
  }

  private setRunning(running: boolean): void {
    this.running = running;
    this.button.classList.toggle("running", running);
    byId("run-label").textContent = running ? "Stop" : "Run";
  }
}

async function findAdapter(): Promise<boolean> {
  const gpu: GPU | undefined = navigator.gpu;
  return Boolean(await gpu?.requestAdapter().catch(() => null));
}

function say(card: Card, text: string): void {
  show(byId(`run-${card}`), html("p", { class: "hint" }, text));
}

function describeChecked(checked: Checked, { goTo }: RunListener): Child[] {
  const { passed, accesses, findings, targets, printed, morePrinted } = checked;
  const more = morePrinted > 0 ? [`… and ${counted(morePrinted, "more line")}`] : [];
  return [
    html("p", { class: `headline ${passed ? "passed" : "failed"}` }, passed ? "Passed" : "Failed"),
    html("p", { class: "hint" }, `The interpreter checked ${withCommas(accesses)} accesses.`),
    ...findings.map((finding) => describeProblem(finding, goTo)),
    ...targets.map(({ target, outcome, detail }) =>
      html("p", { class: "verdict" }, html("span", { class: `badge ${outcome}` }, `${target} ${outcome}`), detail),
    ),
    printed.length > 0 && html("figure", { class: "array" }, html("pre", {}, [...printed, ...more].join("\n"))),
  ];
}

function describeMeasured({ milliseconds, remarks, arrays }: Measured): Child[] {
  return [
    html("p", { class: "headline" }, formatTime(milliseconds)),
    html("p", { class: "hint" }, remarks.join(" · ")),
    ...arrays.map(({ title, preview, samples }) =>
      html(
        "figure",
        { class: "array" },
        html("figcaption", {}, title),
        drawSparkline(samples),
        html("pre", {}, preview),
      ),
    ),
  ];
}
