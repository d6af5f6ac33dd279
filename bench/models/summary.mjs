import { formatFactor, formatMs, speedUp } from "../report.mjs";

const meanOf = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Prints each launch, and gives the row of their model: geometric means, which count once for each launch. */
export function summarize(launches, baseline) {
  for (const launch of launches)
    console.log(`  ${formatFactor(speedUp(launch))}${formatMs(launch.ms).padStart(8)} ms  ${launch.name}`);
  return {
    ms: meanOf(launches.map(({ ms }) => ms)),
    baselineMs: meanOf(launches.map(({ baselineMs }) => baselineMs)),
    baseline,
    weight: launches.length,
    rate: `${launches.length} launches, from ${formatFactor(Math.min(...launches.map(speedUp)))}`,
  };
}
