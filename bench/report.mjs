// Writes a suite's results into docs/performance.md, as a table and a chart.
import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";

const docsFile = (name) => new URL(`../docs/${name}`, import.meta.url);

export const speedUp = ({ ms, baselineMs }) => baselineMs / ms;
export const formatMs = (ms) => String(Number(ms.toPrecision(3)));
export const formatFactor = (factor) => `${factor.toFixed(factor < 10 ? 2 : 1)}x`;

export function geometricMean(rows) {
  const total = (part) => rows.reduce((sum, row) => sum + (row.weight ?? 1) * part(row), 0);
  return Math.exp(total((row) => Math.log(speedUp(row))) / total(() => 1));
}

export function describeProcessor() {
  return `${cpus()[0].model.trim()}, ${cpus().length} cores, Node ${process.versions.node}`;
}

/** Replaces what stands between `<!-- SUITE -->` and `<!-- /SUITE -->`. */
export function publish({ name: suite, title, mixesBaselines }, { machine, rows }) {
  const page = readFileSync(docsFile("performance.md"), "utf8");
  const [open, close] = [`<!-- ${suite} -->`, `<!-- /${suite} -->`];
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`docs/performance.md has no place marked ${open}`);
  const columns = [...OWN_COLUMNS, ...(rows[0].baseline ? BASELINE_COLUMNS : [])];
  const section = rows[0].baseline && !mixesBaselines ? comparison(suite, title, rows) : `${table(rows, columns)}\n\n`;
  writeFileSync(
    docsFile("performance.md"),
    `${page.slice(0, start)}${open}\n${section}Measured on ${machine}.\n${page.slice(end)}`,
  );
}

/** Each has its heading, its alignment and its text for a row. */
const OWN_COLUMNS = [
  ["Workload", "---", ({ name }) => name],
  ["tilec, ms", "--:", ({ ms }) => formatMs(ms)],
  ["Rate", "--:", ({ rate }) => rate],
];
const BASELINE_COLUMNS = [
  ["Baseline", "---", ({ baseline }) => baseline],
  ["Baseline, ms", "--:", ({ baselineMs }) => formatMs(baselineMs)],
  ["Speed-up", "--:", (row) => formatFactor(speedUp(row))],
];

/** Also writes the chart that it shows. */
function comparison(suite, title, rows) {
  const chartName = `performance-${suite}.svg`;
  writeFileSync(docsFile(chartName), chart(title, rows));
  const mean = `Geometric mean: ${formatFactor(geometricMean(rows))}. `;
  return [`![${title}](${chartName})`, table(rows, [...OWN_COLUMNS, ...BASELINE_COLUMNS]), mean].join("\n\n");
}

function table(rows, columns) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [
    line(columns.map(([heading]) => heading)),
    `|${columns.map(([, alignment]) => alignment).join("|")}|`,
    ...rows.map((row) => line(columns.map(([, , textOf]) => textOf(row)))),
  ].join("\n");
}

const CHART = { width: 720, labels: 170, margin: 60, top: 44, rowHeight: 24, barHeight: 14 };

/** One bar for each workload, the fastest first, with a line where the baseline is. */
function chart(title, rows) {
  const { width, labels, margin, top, rowHeight, barHeight } = CHART;
  const sorted = rows.toSorted((a, b) => speedUp(b) - speedUp(a));
  const scale = (width - labels - margin) / Math.max(1, speedUp(sorted[0]));
  const x = (factor) => Math.round(labels + factor * scale);
  const bottom = top + rows.length * rowHeight;
  const bars = sorted.flatMap((row, index) => {
    const [y, factor] = [top + index * rowHeight, speedUp(row)];
    return [
      `<text x="${labels - 10}" y="${y + barHeight - 2}" text-anchor="end">${row.name}</text>`,
      `<rect x="${labels}" y="${y}" width="${x(factor) - labels}" height="${barHeight}" rx="2"/>`,
      `<text x="${x(Math.max(1, factor)) + 6}" y="${y + barHeight - 2}">${formatFactor(factor)}</text>`,
    ];
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${bottom + 24}" width="${width}" role="img">
<title>${title}</title>
<style>
  text { font: 13px system-ui, sans-serif; fill: #24292f }
  rect { fill: #2f81f7 }
  line { stroke: #24292f; stroke-dasharray: 3 3 }
  .paper { fill: #ffffff }
  @media (prefers-color-scheme: dark) { text { fill: #e6edf3 } line { stroke: #e6edf3 } .paper { fill: #0d1117 } }
</style>
<rect class="paper" width="100%" height="100%" rx="6"/>
<text x="${labels}" y="24" style="font-weight: 600">${title}</text>
${bars.join("\n")}
<line x1="${x(1)}" x2="${x(1)}" y1="${top - 6}" y2="${bottom}"/>
<text x="${x(1)}" y="${bottom + 15}" text-anchor="middle">1x</text>
</svg>
`;
}
