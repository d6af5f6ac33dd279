import { Worker } from "node:worker_threads";

const PERIOD_MS = 200;

// A process that has ended still answers until it is reaped, but its children get another parent at once. Either test
// alone is not enough: a version manager may stand between Python and Node, and on Windows a parent never changes.
const SCRIPT = `
  const { python, parent } = require("node:worker_threads").workerData;
  setInterval(() => {
    try {
      process.kill(python, 0);
      if (process.ppid === parent) return;
    } catch {}
    process.kill(process.pid, "SIGKILL");
  }, ${PERIOD_MS});`;

/** Ends this process when Python has ended, from a thread that an endless kernel does not hold up. */
export function endWith(python: number): void {
  new Worker(SCRIPT, { eval: true, execArgv: [], workerData: { python, parent: process.ppid } }).unref();
}
