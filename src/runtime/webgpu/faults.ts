import { DeviceError } from "../errors.js";

const SCOPES: readonly GPUErrorFilter[] = ["validation", "out-of-memory", "internal"];

/** WebGPU skips faulty work in silence and reports it later, if asked. This asks, so that no fault looks like zeros. */
export class Faults {
  everSeen = false;
  private readonly unanswered = new Set<Promise<void>>();
  private first: DeviceError | undefined;
  private loss: string | undefined;
  /** The latest work, which a loss is blamed on. */
  private subject: string | undefined;

  constructor(private readonly device: GPUDevice) {
    device.lost.then((info) => {
      this.loss = info.message || info.reason;
    });
  }

  /** Runs `work`, and gives its first error. No await lies between push and pop, as the application has scopes too. */
  capture<T>(work: () => T): { readonly result: T; readonly error: Promise<string | undefined> } {
    for (const scope of SCOPES) this.device.pushErrorScope(scope);
    let result: T;
    let answers: Promise<GPUError | null>[];
    try {
      result = work();
    } finally {
      answers = SCOPES.map(() => this.device.popErrorScope().catch(() => null));
    }
    return { result, error: Promise.all(answers).then((errors) => errors.find(Boolean)?.message.trim()) };
  }

  /** Runs `work`, and keeps its error for the next `check`. */
  watch<T>(subject: string, work: () => T): T {
    this.subject = subject;
    const { result, error } = this.capture(work);
    const answer = error.then((message) => {
      this.unanswered.delete(answer);
      if (message === undefined) return;
      this.everSeen = true;
      this.first ??= new DeviceError(`${subject}: ${message}`);
    });
    this.unanswered.add(answer);
    return result;
  }

  get backlog(): number {
    return this.unanswered.size;
  }

  /** Throws what has gone wrong so far: a fault once, the loss of the device every time. */
  check(): void {
    this.checkNotLost(this.subject);
    const fault = this.first;
    this.first = undefined;
    if (fault) throw fault;
  }

  checkNotLost(subject: string | undefined): void {
    if (this.loss === undefined) return;
    throw new DeviceError(`${subject ? `${subject}: ` : ""}the GPU device was lost, and is closed: ${this.loss}`);
  }

  async settle(): Promise<void> {
    await Promise.all(this.unanswered);
    this.check();
  }
}
