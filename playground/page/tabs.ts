import { html, show } from "./dom.js";

const KEY_STEPS: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

/** A row of tabs: one tab stop, with the arrow keys moving inside it. */
export class Tabs<Name extends string> {
  private readonly buttons = new Map<Name, HTMLButtonElement>();

  constructor(
    list: HTMLElement,
    names: readonly Name[],
    public selected: Name,
    private readonly onSelect: (name: Name) => void,
  ) {
    for (const name of names) {
      const tab = html("button", { type: "button", role: "tab" }, name);
      tab.addEventListener("click", () => this.select(name));
      tab.addEventListener("keydown", ({ key }) => {
        if (!(key in KEY_STEPS)) return;
        const shown = names.filter((each) => !this.buttons.get(each)?.hidden);
        const next = shown[(shown.indexOf(name) + KEY_STEPS[key] + shown.length) % shown.length];
        this.select(next);
        this.buttons.get(next)?.focus();
      });
      this.buttons.set(name, tab);
    }
    show(list, ...this.buttons.values());
    this.mark();
  }

  select(name: Name): void {
    this.selected = name;
    this.mark();
    this.onSelect(name);
  }

  /** Says whether that changed anything. */
  offer(name: Name, isOffered: boolean): boolean {
    const tab = this.buttons.get(name) as HTMLButtonElement;
    const changes = tab.hidden === isOffered;
    tab.hidden = !isOffered;
    return changes;
  }

  private mark(): void {
    for (const [name, tab] of this.buttons) {
      tab.ariaSelected = String(name === this.selected);
      tab.tabIndex = name === this.selected ? 0 : -1;
    }
  }
}
