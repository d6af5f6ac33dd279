import type { Budget } from "../../../src/tools/explain/report.js";
import { html } from "../dom.js";

export function drawMeter(label: string, { used, limit }: Budget, format: (amount: number) => string): HTMLElement {
  const fill = html("i", { class: used > limit && "over" });
  fill.style.width = `${Math.min(100, (100 * used) / limit)}%`;
  const reading = `${format(used)} of ${format(limit)}`;
  const range = { "aria-valuenow": Math.min(used, limit), "aria-valuemax": limit, "aria-valuetext": reading };
  return html(
    "div",
    { class: "meter" },
    html("span", {}, label),
    html("b", {}, reading),
    html("div", { role: "meter", "aria-label": label, ...range }, fill),
  );
}
