import { standardKeymap } from "@codemirror/commands";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Listing } from "../protocol.js";
import { light, lighting, reveal } from "./lighting.js";
import { colours, compilerOutput } from "./syntax.js";

/** Shows one stage, and knows which source lines each of its lines came from. */
export class ListingView {
  private readonly view: EditorView;
  private origins: Listing["origins"] = [];

  constructor(parent: HTMLElement, label: string, onPoint: (sourceLine: number | undefined) => void) {
    const extensions = [
      lineNumbers(),
      EditorState.readOnly.of(true),
      keymap.of(standardKeymap),
      compilerOutput,
      colours,
      lighting((line) => onPoint(this.origins[line - 1]?.[0])),
      EditorView.contentAttributes.of({ "aria-label": label, inputmode: "none" }),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  show({ text, origins }: Listing): void {
    this.origins = origins;
    const { scrollTop } = this.view.scrollDOM;
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    this.view.scrollDOM.scrollTop = scrollTop;
  }

  light(sourceLine: number | undefined): void {
    light(this.view, this.linesFrom(sourceLine));
  }

  /** Scrolls to the longest run of such lines: the first are often only hoisted constants. */
  reveal(sourceLine: number | undefined): void {
    let [run, longest] = [
      { start: 0, length: 0 },
      { start: 0, length: 0 },
    ];
    for (const line of this.linesFrom(sourceLine)) {
      run = line === run.start + run.length ? { ...run, length: run.length + 1 } : { start: line, length: 1 };
      if (run.length > longest.length) longest = run;
    }
    if (longest.length > 0) reveal(this.view, longest.start);
  }

  private linesFrom(sourceLine: number | undefined): number[] {
    if (sourceLine === undefined) return [];
    return this.origins.flatMap((lines, index) => (lines.includes(sourceLine) ? [index + 1] : []));
  }
}
