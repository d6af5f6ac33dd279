// Lights up lines of an editor, and reports the line that the user points at.
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

const setLit = StateEffect.define<readonly number[]>();
const LIT = Decoration.line({ class: "lit" });

const litLines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lit, { effects, newDoc, changes }): DecorationSet {
    const lines = effects.find((effect) => effect.is(setLit))?.value as readonly number[] | undefined;
    if (!lines) return lit.map(changes);
    const present = lines.filter((line) => line >= 1 && line <= newDoc.lines);
    return Decoration.set(present.map((line) => LIT.range(newDoc.line(line).from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** `onPoint` gets the line under the mouse, or the cursor's when that moves. */
export function lighting(onPoint: (line: number) => void): Extension {
  return [
    litLines,
    EditorView.domEventHandlers({
      mousemove({ clientY }, view): void {
        onPoint(view.state.doc.lineAt(view.lineBlockAtHeight(clientY - view.documentTop).from).number);
      },
    }),
    EditorView.updateListener.of(({ selectionSet, state, view }) => {
      if (selectionSet && view.hasFocus) onPoint(state.doc.lineAt(state.selection.main.head).number);
    }),
  ];
}

/** `lines` is in ascending order. */
export function light(view: EditorView, lines: readonly number[]): void {
  view.dispatch({ effects: setLit.of(lines) });
}

/** Scrolls the editor, and never the page, so that the line is a third of the way down. */
export function reveal(view: EditorView, line: number): void {
  const { top } = view.lineBlockAt(view.state.doc.line(line).from);
  view.scrollDOM.scrollTop = top - view.scrollDOM.clientHeight / 3;
}
