import type { Pass } from "../ir/index.js";

/** The passes that bring a module from `views` to each of a target's own stages. */
export interface TargetStages {
  readonly layout: readonly Pass[];
  readonly vector: readonly Pass[];
  readonly low: readonly Pass[];
}
