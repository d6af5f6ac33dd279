import type { Eventually } from "../engine.js";

/** Runs tasks one after another, and each at once if none is ahead of it. A task that fails does not stop the rest. */
export class TaskQueue {
  private tail: Promise<void> | undefined;

  get idle(): boolean {
    return this.tail === undefined;
  }

  run<T>(task: () => Eventually<T>): Promise<T> {
    if (this.tail) return this.waitFor(this.tail.then(task));
    try {
      const result = task();
      return result instanceof Promise ? this.waitFor(result) : Promise.resolve(result);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private waitFor<T>(result: Promise<T>): Promise<T> {
    const release = (): void => {
      if (this.tail === tail) this.tail = undefined;
    };
    const tail = result.then(release, release);
    this.tail = tail;
    // A promise of the caller's own, so that a failure which nobody awaits is still reported as unhandled.
    return result.then();
  }
}
