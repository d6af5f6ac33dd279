import type { Work } from "../../../src/tools/explain/report.js";
import { roughly } from "../../../src/tools/words.js";
import { show, svg } from "../dom.js";

const PLOT = { left: 40, right: 392, top: 26, bottom: 172 };
/** Both axes are logarithmic: flops for each byte, and the share of the machine's peak. */
const INTENSITY = { min: 1 / 32, max: 256, ticks: [1 / 16, 1 / 4, 1, 4, 16, 64, 256] };
const SHARE = { min: 1 / 1000, max: 1, ticks: [1 / 100, 1 / 10, 1] };

function along({ min, max }: { min: number; max: number }, value: number, from: number, to: number): number {
  return from + ((to - from) * Math.log(Math.min(max, Math.max(min, value)) / min)) / Math.log(max / min);
}

const x = (intensity: number): number => along(INTENSITY, intensity, PLOT.left, PLOT.right);
const y = (share: number): number => along(SHARE, share, PLOT.bottom, PLOT.top);
const roofAt = (intensity: number, ridge: number): number => y(Math.max(intensity, INTENSITY.min) / ridge);

/** The kernel under the roofs of a CPU and a GPU. Its markers outlive an update, so that they glide to their place. */
export class RooflineChart {
  private readonly roofs = svg("g");
  private readonly label = svg("text", { class: "reading", x: 0, y: PLOT.top - 14 });
  private readonly marker = svg(
    "g",
    { class: "glides" },
    svg("line", { class: "plumb", y1: PLOT.top - 6, y2: PLOT.bottom }),
    this.label,
  );
  private readonly dots = {
    cpu: svg("circle", { class: "glides cpu", r: 5 }),
    gpu: svg("circle", { class: "glides gpu", r: 5 }),
  };
  readonly element = svg(
    "svg",
    { class: "roofline", viewBox: "0 0 408 206", role: "img" },
    ...axes(),
    this.roofs,
    this.marker,
    this.dots.cpu,
    this.dots.gpu,
  );

  update({ intensity, rooflines }: Work): void {
    show(this.roofs, ...rooflines.map(({ machine, ridge }, index) => roof(machine, ridge, index)));
    this.label.textContent = `${roughly(intensity)} flop/B`;
    this.element.ariaLabel = `Roofline: the kernel does ${roughly(intensity)} flops for each byte`;
    this.marker.style.translate = `${x(intensity)}px 0`;
    for (const { machine, ridge } of rooflines) {
      this.dots[machine].style.translate = `${x(intensity)}px ${roofAt(intensity, ridge)}px`;
    }
  }
}

function roof(machine: string, ridge: number, index: number): SVGElement {
  const points = [INTENSITY.min, ridge, INTENSITY.max].map(
    (intensity) => `${x(intensity)},${roofAt(intensity, ridge)}`,
  );
  const legend = { x: PLOT.right - 8, y: PLOT.bottom - 28 + 16 * index };
  return svg(
    "g",
    { class: machine },
    svg("polygon", { points: [...points, `${PLOT.right},${PLOT.bottom}`, `${PLOT.left},${PLOT.bottom}`].join(" ") }),
    svg("polyline", { points: points.join(" ") }),
    svg("text", { class: "legend", ...legend }, `a typical ${machine.toUpperCase()}`),
  );
}

function axes(): SVGElement[] {
  const { left, right, top, bottom } = PLOT;
  return [
    ...INTENSITY.ticks.flatMap((tick) => [
      svg("line", { class: "rule", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
      svg("text", { x: x(tick), y: bottom + 11 }, tick < 1 ? `1/${1 / tick}` : String(tick)),
    ]),
    ...SHARE.ticks.flatMap((tick) => [
      svg("line", { class: "rule", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { class: "share", x: left - 6, y: y(tick) }, tick === 1 ? "peak" : `${100 * tick}%`),
    ]),
    svg("text", { x: (left + right) / 2, y: bottom + 27 }, "flops for each byte moved"),
  ];
}
