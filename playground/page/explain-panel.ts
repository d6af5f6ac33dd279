import { elementCount } from "../../src/ir/types.js";
import type {
  AccessExplanation,
  ArrayFootprint,
  Explanation,
  SourceLine,
  Work,
} from "../../src/tools/explain/report.js";
import { counted, formatSize, withCommas } from "../../src/tools/words.js";
import type { Problem } from "../protocol.js";
import { button, byId, type Child, html, options, show, table } from "./dom.js";
import { drawLanes } from "./pictures/lanes.js";
import { drawMeter } from "./pictures/meter.js";
import { RooflineChart } from "./pictures/roofline.js";
import { drawThreads } from "./pictures/threads.js";
import { describeProblem } from "./problems.js";

const WORK_BASIS: Readonly<Record<Work["basis"], string>> = {
  launch: "The launch does",
  sample: "The launch does about",
  program: "By an estimate from its code, one program does",
};

const hint = (...children: Child[]): HTMLElement => html("p", { class: "hint" }, ...children);
const onLine = (what: string, at: SourceLine | undefined): string => (at ? `${what}, line ${at.line}` : what);

/** The pictures of what `explain` knows. */
export class ExplainPanel {
  private readonly roofline = new RooflineChart();
  private readonly accessMenu = byId<HTMLSelectElement>("access-menu");
  private readonly tileMenu = byId<HTMLSelectElement>("tile-menu");
  private explanation: Explanation | undefined;
  /** Set while tracing waits for the user's consent. */
  private startTracing: (() => void) | undefined;

  constructor() {
    show(byId("roofline"), this.roofline.element);
    this.accessMenu.addEventListener("change", () => this.drawLanes());
    this.tileMenu.addEventListener("change", () => this.drawThreads());
  }

  show(explanation: Explanation, startTracing: (() => void) | undefined): void {
    this.explanation = explanation;
    this.startTracing = startTracing;
    const { accesses, gpu, work, warnings } = explanation;
    refill(
      this.accessMenu,
      accesses.map(({ kind, array, at }) => onLine(`${kind} ${array}`, at)),
    );
    const tiles = gpu?.tiles ?? [];
    const firstDot = tiles.findIndex(({ label }) => label === "dot");
    refill(
      this.tileMenu,
      tiles.map(({ label, at }) => onLine(label, at)),
      firstDot,
    );
    this.drawLanes();
    this.drawThreads();
    this.roofline.update(work);
    show(byId("work"), describeWork(work));
    show(byId("resources"), ...describeResources(explanation));
    show(byId("accesses"), describeAccesses(explanation));
    show(byId("warnings"), ...warnings.map((message) => describeProblem({ severity: "warning", message })));
  }

  /** Takes the place of the warnings, and leaves the last pictures. */
  showProblem(problem: Problem | undefined): void {
    show(byId("warnings"), problem && describeProblem(problem));
  }

  private drawLanes(): void {
    const access = this.explanation?.accesses[this.accessMenu.selectedIndex];
    show(
      byId("lanes"),
      access?.programs.length ? drawLanes(access, this.explanation?.trace?.grid ?? []) : this.whyNoLanes(),
    );
  }

  private whyNoLanes(): HTMLElement {
    if (this.startTracing) {
      return hint(
        "This picture runs the kernel, which opening a link never does. ",
        button("Trace it", this.startTracing),
      );
    }
    if (this.explanation?.trace) return hint("No traced program makes such an access.");
    return hint("This picture needs the grid, every argument, and a program that comes to an end.");
  }

  private drawThreads(): void {
    const gpu = this.explanation?.gpu;
    const tile = gpu?.tiles[this.tileMenu.selectedIndex];
    if (!gpu || !tile) {
      show(byId("threads"), hint("The kernel has no tile on the GPU."));
      return;
    }
    const corner = tile.owners.flat().length < elementCount(tile.shape);
    const summary = `A tile of ${tile.shape.join(" × ")}: ${gpu.threads} threads hold ${tile.elementsPerThread} each.`;
    show(byId("threads"), drawThreads(tile, gpu.threads), hint(summary, corner && " This is its leading corner."));
  }
}

/** Keeps the user's choice where it still exists. */
function refill(menu: HTMLSelectElement, labels: readonly string[], usual = 0): void {
  show(menu, ...options(labels, labels.includes(menu.value) ? labels.indexOf(menu.value) : usual));
  menu.hidden = labels.length === 0;
}

function describeWork({ basis, flops, bytesRead, bytesWritten, rooflines }: Work): HTMLElement {
  const alike = rooflines.every(({ limit }) => limit === rooflines[0].limit);
  const each = rooflines.map(({ machine, limit }) => `${limit} on a ${machine.toUpperCase()}`);
  const limits = alike ? `${rooflines[0].limit} on both` : each.join(" and ");
  return hint(
    `${WORK_BASIS[basis]} ${counted(flops, "flop")} on ${formatSize(bytesRead + bytesWritten)}. The limit is ${limits}.`,
  );
}

function describeResources({ gpu, cpu }: Explanation): Child[] {
  const fact = (label: string, value: string): HTMLElement =>
    html("div", {}, html("dd", {}, value), html("dt", {}, label));
  return [
    gpu && drawMeter("Registers for each thread, estimated", gpu.registers, withCommas),
    gpu && drawMeter("Workgroup memory", gpu.workgroupBytes, formatSize),
    html(
      "dl",
      { class: "facts" },
      gpu && fact("GPU threads", withCommas(gpu.threads)),
      gpu && fact("barriers", withCommas(gpu.barriers)),
      cpu && fact("CPU scratch", formatSize(cpu.scratchBytes)),
    ),
  ];
}

function describeAccesses({ accesses, trace }: Explanation): HTMLElement {
  const row = ({ kind, array, at, pattern, reason }: AccessExplanation): Child[] => [
    String(at?.line ?? ""),
    html("code", {}, `${kind} ${array}`),
    html("span", { class: `badge ${pattern}` }, pattern),
    reason,
    describeFootprint(trace?.footprints.find((footprint) => footprint.array === array)),
  ];
  return table(["Line", "Access", "Pattern", "Why", "A program's footprint"], accesses.map(row));
}

function describeFootprint(footprint: ArrayFootprint | undefined): string {
  const first = footprint?.programs[0];
  return first ? `${counted(first.cacheLines, "cache line")} across ${formatSize(first.spanBytes)}` : "";
}
