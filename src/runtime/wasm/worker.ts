// The script of a worker thread. It is bundled on its own, and the pool starts it from a string.
import { messageOf } from "../errors.js";
import { CONTROL, instantiate, type Mail, type Report, type RunPrograms, STATE, spinUntil, work } from "./job.js";

declare const self: { onmessage(event: { readonly data: Mail }): void; postMessage(report: Report): void };

/** Launches tend to come in runs, and waking from sleep would cost each of them some microseconds. */
const SPIN_MS = 0.1;

const kernels = new Map<number, RunPrograms>();
let setup: Extract<Mail, { kind: "start" }>;
let received = 0;

self.onmessage = ({ data: mail }): void => {
  if (mail.kind === "start") setup = mail;
  else if (mail.kind === "load") kernels.set(mail.id, instantiate(mail.module, setup.memory));
  else kernels.delete(mail.id);
  if (received++ === 0) self.postMessage({});
  serveUntilMail(setup.control, setup.thread);
};

function serveUntilMail(control: Int32Array, thread: number): void {
  for (;;) {
    const signal = Atomics.load(control, CONTROL.signal);
    if (Atomics.load(control, CONTROL.mail) > received) return;
    if (Atomics.load(control, CONTROL.kernel) !== 0) join(control, thread);
    const signalled = (): boolean => Atomics.load(control, CONTROL.signal) !== signal;
    if (!spinUntil(signalled, SPIN_MS)) Atomics.wait(control, CONTROL.signal, signal);
  }
}

function join(control: Int32Array, thread: number): void {
  const state = CONTROL.states + thread;
  // Busy first and only then a look at the job: the launching thread closes the job and then looks who is busy.
  if (Atomics.compareExchange(control, state, STATE.idle, STATE.busy) !== STATE.idle) return;
  try {
    const run = kernels.get(Atomics.load(control, CONTROL.kernel));
    if (run) work(control, run, thread);
    Atomics.store(control, state, STATE.idle);
    if (Atomics.load(control, CONTROL.waiting)) self.postMessage({});
  } catch (trap) {
    Atomics.store(control, state, STATE.failed);
    self.postMessage({ failure: messageOf(trap) });
  }
}
