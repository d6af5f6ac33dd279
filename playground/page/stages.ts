import { type Compilation, IR_STAGES, type IrStage, type Listing, type TargetName } from "../protocol.js";
import { byId } from "./dom.js";
import { ListingView } from "./listing-view.js";
import { Tabs } from "./tabs.js";

const TARGETS = { WGSL: "webgpu", WAT: "wasm" } as const satisfies Record<string, TargetName>;
type Language = keyof typeof TARGETS;

const CAPTIONS: Readonly<Record<IrStage | Language, string>> = {
  array: "The operations on whole arrays, grouped by the kernel that computes them.",
  ttir: "Triton's own IR, inlined and cleaned up.",
  views: "Pointers have become strided views, and masks have become bounds.",
  layout: "Each tile has a layout, for the target chosen beside this.",
  vector: "No tile is left: only loops, scalars and vectors.",
  low: "What the target lacks is spelled out. The emitter prints this.",
  WGSL: "For any GPU, within WebGPU's default limits.",
  WAT: "For any CPU: WebAssembly with standard SIMD.",
};

const SPECIALISED = "Right only for arguments like these. Its first lines say what it assumes.";

/** The two panes beside the source: a stage of the IR, and the code of a target. */
export class Stages {
  private readonly stageTabs = new Tabs(byId("stage-tabs"), IR_STAGES, "ttir", () => this.draw());
  private readonly languageTabs = new Tabs<Language>(byId("language-tabs"), ["WGSL", "WAT"], "WGSL", () => this.draw());
  private readonly ir = new ListingView(byId("ir"), "IR of the chosen stage", (line) => this.pointFrom(this.ir, line));
  private readonly code = new ListingView(byId("code"), "Generated code", (line) => this.pointFrom(this.code, line));
  private compilation: Compilation | undefined;
  private sourceLine: number | undefined;

  constructor(private readonly onLit: (sourceLines: readonly number[]) => void) {
    this.stageTabs.offer("array", false);
  }

  show(compilation: Compilation): void {
    this.compilation = compilation;
    const hasArrays = Object.values(compilation.pipelines).some(({ listings }) => listings.array);
    const changed = this.stageTabs.offer("array", hasArrays);
    if (changed && (hasArrays || this.stageTabs.selected === "array"))
      this.stageTabs.select(hasArrays ? "array" : "ttir");
    this.draw();
  }

  /** Lights up what came from a line of the source. */
  point(sourceLine: number | undefined): void {
    this.pointFrom(undefined, sourceLine);
  }

  /** The pane under the pointer is left where it is; the others scroll to the lit lines. */
  private pointFrom(pointed: ListingView | undefined, sourceLine: number | undefined): void {
    if (sourceLine === this.sourceLine) return;
    this.sourceLine = sourceLine;
    this.onLit(sourceLine === undefined ? [] : [sourceLine]);
    for (const view of [this.ir, this.code]) {
      view.light(sourceLine);
      if (view !== pointed) view.reveal(sourceLine);
    }
  }

  private draw(): void {
    const [stage, language] = [this.stageTabs.selected, this.languageTabs.selected];
    byId("ir-caption").textContent = CAPTIONS[stage];
    byId("code-caption").textContent = this.compilation?.isSpecialised ? SPECIALISED : CAPTIONS[language];
    const pipeline = this.compilation?.pipelines[TARGETS[language]];
    const notReached: Listing = { text: `// ${pipeline?.problem?.message ?? "Nothing is compiled yet."}`, origins: [] };
    this.ir.show(pipeline?.listings[stage] ?? notReached);
    this.code.show(pipeline?.listings.code ?? notReached);
    for (const view of [this.ir, this.code]) {
      view.light(this.sourceLine);
      view.reveal(this.sourceLine);
    }
  }
}
