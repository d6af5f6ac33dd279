// Runs ruff on all Python, and the type checker on the Python package.
import { attempt } from "./lib/process.mjs";
import { findOrInstallLinter } from "./lib/python.mjs";

const CHECKS = [
  ["ruff", "check", "--quiet"],
  ["ruff", "format", "--check", "--quiet"],
  ["ty", "check", "--output-format", "concise"],
];

for (const [name, ...words] of CHECKS) {
  const program = findOrInstallLinter(name);
  if (!program) console.error(`error: ${name} could not be installed; install micromamba, and try again`);
  if (!program || !attempt(program, words)) process.exit(1);
}
