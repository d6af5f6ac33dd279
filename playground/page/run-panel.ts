import type { Checked, Measured, Outcome, Problem, Session } from "../protocol.js";
import { byId, type Child, html, show } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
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
  running = false;

  constructor(private readonly listener: RunListener) {
    void this.hasWebGpu.then((present) => {
      byId("no-webgpu").hidden = present;
      if (!present) say("run-webgpu", NO_WEBGPU);
    });
  }

  async run(session: Session): Promise<void> {
    this.setRunning(true);
    const cards = (await this.hasWebGpu) ? CARDS : CARDS.filter((card) => card !== "run-webgpu");
    for (const card of cards) say(card, "Waiting…");
    // The GPU comes last. An endless kernel can be stopped before that, but not once a GPU has it.
    for (const card of cards) {
      if (this.running) say(card, "Running…");
      const content = this.running ? await this.fill(card, session) : undefined;
      if (content) show(byId(card), ...content);
      else say(card, "Stopped.");
    }
    this.stop();
  }

  /** Also frees all that the run allocated. */
  stop(): void {
    this.setRunning(false);
    this.worker.stop();
  }

  private async fill(card: Card, session: Session): Promise<Child[] | undefined> {
    if (card !== "run-check") {
      const outcome = await this.worker.call("measure", session, card === "run-wasm" ? "wasm" : "webgpu");
      return this.describe(outcome, describeMeasured);
    }
    const outcome = await this.worker.call("check", session);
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

function describeChecked({ passed, accesses, findings, targets }: Checked, { goTo }: RunListener): Child[] {
  return [
    html("p", { class: `headline ${passed ? "passed" : "failed"}` }, passed ? "Passed" : "Failed"),
    html("p", { class: "hint" }, `The interpreter checked ${formatCount(accesses)} accesses.`),
    ...findings.map((finding) => describeProblem(finding, goTo)),
    ...targets.map(({ target, outcome, detail }) =>
      html("p", { class: "verdict" }, html("span", { class: `badge ${outcome}` }, `${target} ${outcome}`), detail),
    ),
  ];
}

function describeMeasured({ device, milliseconds, remarks, arrays }: Measured): Child[] {
  return [
    html("p", { class: "headline" }, formatTime(milliseconds)),
    html("p", { class: "hint" }, [device, ...remarks].join(" · ")),
    ...arrays.map(({ name, preview, head }) =>
      html("figure", { class: "array" }, html("figcaption", {}, name), drawSparkline(head), html("code", {}, preview)),
    ),
  ];
}
