import { svg } from "../dom.js";

/** The shape of an array's values. One that is not finite is drawn as zero. */
export function drawSparkline(values: readonly number[]): SVGElement {
  const finite = values.map((value) => (Number.isFinite(value) ? value : 0));
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const points = finite.map((value, i) => `${i},${high === low ? 0.5 : (high - value) / (high - low)}`).join(" ");
  const viewBox = `0 -0.05 ${Math.max(1, finite.length - 1)} 1.1`;
  const attributes = { class: "sparkline", viewBox, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", attributes, svg("polyline", { points }));
}
