import { names as all, measureFunction } from "../functions.mjs";
import { CONFIGS, describeGpu } from "../gpu-workloads.mjs";

export const title = "Functions of arrays on the GPU";
export const names = all.filter((name) => name !== "mandelbrot");
export const mixesBaselines = true;
export const machine = describeGpu;

export const measure = (name, { portable }) => measureFunction(name, "webgpu", { portable }, CONFIGS);
