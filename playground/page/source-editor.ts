import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Problem } from "../protocol.js";
import { light, lighting } from "./lighting.js";
import { colours } from "./syntax.js";

export interface SourceListener {
  onEdit(): void;
  onPoint(line: number): void;
}

type Reporter = "compiler" | "run";

export class SourceEditor {
  private readonly view: EditorView;
  private readonly problems = new Map<Reporter, readonly Problem[]>();
  private replacing = false;

  constructor(parent: HTMLElement, listener: SourceListener) {
    const extensions = [
      lineNumbers(),
      EditorView.lineWrapping,
      history(),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      // Mod-Enter belongs to the Run button.
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap, indentWithTab]),
      pythonLanguage,
      colours,
      lighting(listener.onPoint),
      EditorView.contentAttributes.of({ "aria-label": "Kernel source", "aria-describedby": "editor-help" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && !this.replacing && listener.onEdit()),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Does not count as an edit, but can be undone like one. */
  replace(text: string): void {
    this.replacing = true;
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    this.replacing = false;
  }

  light(lines: readonly number[]): void {
    light(this.view, lines);
  }

  /** Replaces the underlines of one reporter. The compiler and a run answer in any order. */
  underline(reporter: Reporter, problems: readonly Problem[]): void {
    this.problems.set(reporter, problems);
    const diagnostics = [...this.problems.values()]
      .flat()
      .flatMap(({ severity, message, help, place }): Diagnostic[] => {
        if (!place) return [];
        const text = help ? `${message}\n${help}` : message;
        const [from, to] = [this.clamp(place.from), this.clamp(place.to)];
        return [{ from, to, severity: severity === "note" ? "info" : severity, message: text }];
      });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  goTo(offset: number): void {
    this.view.focus();
    this.view.dispatch({ selection: { anchor: this.clamp(offset) }, scrollIntoView: true });
  }

  /** The text may have got shorter since a problem was found. */
  private clamp(offset: number): number {
    return Math.min(offset, this.view.state.doc.length);
  }
}
