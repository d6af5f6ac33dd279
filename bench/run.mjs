// usage: npm run bench -- [SUITE...] [WORKLOAD...] [--portable] [--write]
//
// Each file of suites/ is a suite. It exports `title`, the `names` of its workloads, and `measure(name, options)`, which
// gives { ms, rate } and, if there is one, { baseline, baselineMs }; and `machine()` if it does not run on the processor.
// It may `prepare(names)` all at once, and give a row the `weight` that it has in the mean. There is no mean if it
// `mixesBaselines`.
// --portable uses no optional feature. --write puts the tables and charts into docs/performance.md.
import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { describeProcessor, formatFactor, formatMs, geometricMean, publish, speedUp } from "./report.mjs";

const DEFAULT_SUITES = ["wasm", "wasm-threads", "wasm-general"];
const SUITES = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(/\.mjs$/, ""));

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { portable: { type: "boolean", default: false }, write: { type: "boolean", default: false } },
});
const named = positionals.filter((word) => SUITES.includes(word));
const workloads = positionals.filter((word) => !SUITES.includes(word));
const suites = await Promise.all(
  (named.length > 0 ? named : DEFAULT_SUITES).map(async (name) => ({
    name,
    ...(await import(`./suites/${name}.mjs`)),
  })),
);

const known = new Set(suites.flatMap(({ names }) => names));
const unknown = workloads.find((name) => !known.has(name));
if (unknown) refuse(`${unknown} is no suite (${SUITES.join(", ")}) and no workload (${[...known].join(", ")})`);
if (options.write && (workloads.length > 0 || options.portable))
  refuse("--write takes whole suites, with all features");

for (const suite of suites) {
  const names = suite.names.filter((name) => workloads.length === 0 || workloads.includes(name));
  if (names.length === 0) continue;
  console.log(`\n${suite.title}`);
  await suite.prepare?.(names);
  const rows = [];
  for (const name of names) {
    const row = { name, ...(await suite.measure(name, options)) };
    rows.push(row);
    const own = `${name.padEnd(22)}${formatMs(row.ms).padStart(8)} ms ${row.rate.padStart(32)}`;
    const factor = row.baseline && formatFactor(speedUp(row)).padStart(9);
    console.log(factor ? `${own}${factor} of ${row.baseline}, ${formatMs(row.baselineMs)} ms` : own);
  }
  if (rows[0].baseline && !suite.mixesBaselines) console.log(`geometric mean ${formatFactor(geometricMean(rows))}`);
  if (options.write) publish(suite, { machine: (await suite.machine?.()) ?? describeProcessor(), rows });
}
