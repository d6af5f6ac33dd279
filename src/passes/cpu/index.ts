import type { TargetStages } from "../stages.js";

export const cpuStages: TargetStages = { layout: [], vector: [], low: [] };
