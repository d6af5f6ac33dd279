// The report of `tilec explain` on a function of arrays, as text.
import type { ChalkInstance } from "chalk";
import type { FunctionExplanation, LaunchExplanation, PlanExplanation } from "../tools/explain/function.js";
import { formatSize, withCommas } from "../tools/words.js";
import { table } from "./terminal.js";

const TOTALS: Readonly<Record<string, (plan: PlanExplanation) => string>> = {
  launches: ({ launches }) => withCommas(launches.length),
  kernels: ({ kernels }) => withCommas(kernels),
  "bytes read": ({ bytesRead }) => formatSize(bytesRead),
  "bytes written": ({ bytesWritten }) => formatSize(bytesWritten),
  temporaries: ({ temporaryBytes }) => formatSize(temporaryBytes),
};

/** `fuses` says which of the two plans is listed launch by launch. */
export function renderFunctionExplanation(
  explanation: FunctionExplanation,
  fuses: boolean,
  style: ChalkInstance,
): string[] {
  const { signature, constants, results, target, fused, unfused } = explanation;
  const parameters = [
    ...Object.entries(signature).map(([name, type]) => `${name}: ${type}`),
    ...Object.entries(constants).map(([name, value]) => `${name}=${value}`),
  ];
  const totals = Object.entries(TOTALS).map(([label, cell]) => [label, style.bold(cell(fused)), cell(unfused)]);
  return [
    `${style.bold(explanation.function)}(${parameters.join(", ")})${results.length > 0 ? ` -> ${results.join(", ")}` : ""}`,
    "",
    ...table([["", "fused", "unfused"].map((cell) => style.dim(cell)), ...totals], "lrr"),
    "",
    style.bold.underline(`${fuses ? "Launches" : "Unfused launches"} on ${target}`),
    ...(fuses ? fused : unfused).launches.flatMap((launch) => launchLines(launch, style)),
  ];
}

function launchLines(
  { name, kind, grid, operations, at, bytesRead, bytesWritten }: LaunchExplanation,
  style: ChalkInstance,
): string[] {
  const counts = new Map<string, number>();
  for (const operation of operations) counts.set(operation, (counts.get(operation) ?? 0) + 1);
  const computed = Array.from(counts, ([operation, count]) => (count > 1 ? `${count} ${operation}` : operation));
  const contents = { fused: computed.join(", ") || "a copy", forall: "a forall", kernel: "a Triton kernel" }[kind];
  return [
    `  ${style.bold(name)}: grid ${grid.join("x")}, reads ${formatSize(bytesRead)}, writes ${formatSize(bytesWritten)}`,
    `    ${contents}`,
    ...(at ? [style.dim(`    ${at.file}:${at.line}  ${at.text}`)] : []),
  ];
}
