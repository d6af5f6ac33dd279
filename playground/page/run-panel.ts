import { formatTime, withCommas } from "../../src/tools/words.js";
import type { Checked, Measured, Outcome, Problem, Sketch } from "../protocol.js";
import { byId, type Child, html, show } from "./dom.js";
import { drawSparkline } from "./pictures/sparkline.js";
import { describeProblem } from "./problems.js";
import { WorkerClient } from "./worker-client.js";

export interface RunListener {
  onFindings(findings: readonly Problem[]): void;
  goTo(offset: number): void;
}

const CARDS = ["run-check", "run-wasm", "run-webgpu"] as const;
type Card = (typeof CARDS)[number];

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
      if (!present) say("run-webgpu", NO_WEBGPU);
    });
  }

  async run(sketch: Sketch): Promise<void> {
    this.setRunning(true);
    this.hasRun = true;
    byId("results").classList.remove("stale");
    const cards = (await this.hasWebGpu) ? CARDS : CARDS.filter((card) => card !== "run-webgpu");
    for (const card of cards) say(card, "Waiting…");
    // The GPU comes last. An endless kernel can be stopped before that, but not once a GPU has it.
    for (const card of cards) {
      if (this.running) say(card, "Running…");
      const content = this.running ? await this.fill(card, sketch) : undefined;
      if (content) show(byId(card), ...content);
      else say(card, "Stopped.");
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

  private async fill(card: Card, sketch: Sketch): Promise<Child[] | undefined> {
    if (card !== "run-check") {
      const outcome = await this.worker.call("measure", sketch, card === "run-wasm" ? "wasm" : "webgpu");
      return this.describe(outcome, describeMeasured);
    }
    const outcome = await this.worker.call("check", sketch);
    this.listener.onFindings(outcome?.value?.findings ?? []);
    return this.describe(outcome, (checked) => describeChecked(checked, this.listener));
  }

  private describe<T>(outcome: Outcome<T> | undefined, describeValue: (value: T) => Child[]): Child[] | undefined {
    if (!outcome) return undefined;
    return outcome.problem ? [describeProblem(outcome.problem, this.listener.goTo)] : describeValue(outcome.value);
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
  show(byId(card), html("p", { class: "hint" }, text));
}

function describeChecked({ passed, accesses, findings, targets, printed }: Checked, { goTo }: RunListener): Child[] {
  return [
    html("p", { class: `headline ${passed ? "passed" : "failed"}` }, passed ? "Passed" : "Failed"),
    html("p", { class: "hint" }, `The interpreter checked ${withCommas(accesses)} accesses.`),
    ...findings.map((finding) => describeProblem(finding, goTo)),
    ...targets.map(({ target, outcome, detail }) =>
      html("p", { class: "verdict" }, html("span", { class: `badge ${outcome}` }, `${target} ${outcome}`), detail),
    ),
    printed.length > 0 && html("figure", { class: "array" }, html("pre", {}, printed.join("\n"))),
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
