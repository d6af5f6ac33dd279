// The launches of a function of arrays, fused and not: what each computes, and how many bytes it moves.
import type { FunctionExplanation, LaunchExplanation, PlanExplanation } from "../../../src/tools/explain/function.js";
import { counted, formatSize } from "../../../src/tools/words.js";
import { html } from "../dom.js";

const MOST_LAUNCHES = 40;

const bytesOf = ({ bytesRead, bytesWritten }: LaunchExplanation | PlanExplanation): number => bytesRead + bytesWritten;

export function drawFusion({ fused, unfused }: FunctionExplanation): HTMLElement[] {
  const mostBytes = Math.max(1, bytesOf(fused), bytesOf(unfused));
  return [drawPlan("Fused", fused, mostBytes), drawPlan("One launch for each operation", unfused, mostBytes)];
}

function drawPlan(title: string, plan: PlanExplanation, mostBytes: number): HTMLElement {
  const { launches, temporaryBytes } = plan;
  const traffic = launches.map((launch) => {
    const piece = html("i", { title: `${launch.name}: ${formatSize(bytesOf(launch))}` });
    piece.style.width = `${(100 * bytesOf(launch)) / mostBytes}%`;
    return piece;
  });
  const count = `${launches.length} ${launches.length === 1 ? "launch" : "launches"}`;
  const left = launches.length - MOST_LAUNCHES;
  return html(
    "figure",
    { class: "fusion", "aria-label": title },
    html(
      "figcaption",
      {},
      html("b", {}, title),
      `${count}, ${formatSize(bytesOf(plan))} moved, ${formatSize(temporaryBytes)} of temporaries`,
    ),
    html("div", { class: "traffic" }, ...traffic),
    html("ol", {}, ...launches.slice(0, MOST_LAUNCHES).map(drawLaunch)),
    left > 0 && html("p", { class: "hint" }, `… and ${left} more`),
  );
}

function drawLaunch(launch: LaunchExplanation): HTMLElement {
  const { name, kind, operations, grid, at } = launch;
  const programs = counted(
    grid.reduce((product, size) => product * size, 1),
    "program",
  );
  const steps = { fused: operations.length > 0 ? operations : ["copy"], forall: ["forall"], kernel: [name] }[kind];
  return html(
    "li",
    { title: `${name}: ${programs}` },
    html("div", {}, ...steps.map((step) => html("code", {}, step))),
    html("small", {}, at && `line ${at.line} · `, formatSize(bytesOf(launch))),
  );
}
