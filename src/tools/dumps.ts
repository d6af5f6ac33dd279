/** The stages of a dump folder in pipeline order. Each is the extension of its files. */
const DUMP_STAGES = ["ttir", "views", "layout", "vector", "low", "wgsl", "wat", "wasm", "js"] as const;

export type DumpStage = (typeof DUMP_STAGES)[number];

export function stageOfDump(fileName: string): DumpStage | undefined {
  return DUMP_STAGES.find((stage) => fileName.endsWith(`.${stage}`));
}

export function byPipelineOrder(a: DumpStage, b: DumpStage): number {
  return DUMP_STAGES.indexOf(a) - DUMP_STAGES.indexOf(b);
}
