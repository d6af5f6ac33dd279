import type { TargetStages } from "../stages.js";

export const gpuStages: TargetStages = { layout: [], vector: [], low: [] };
