import type { Field, Outline, Problem, Sketch } from "../protocol.js";
import { byId, html, options, show } from "./dom.js";
import { describeProblem } from "./problems.js";

type Launch = Omit<Sketch, "source">;

/** The fields for the kernel, its grid, its constexprs and its arguments. */
export class LaunchForm {
  private readonly kernels = byId<HTMLSelectElement>("kernel");
  private readonly grid = byId<HTMLInputElement>("grid");
  private kernel = "";
  /** Holds on to the value of a parameter that is gone, which it often is only while its name is being typed. */
  private values = new Map<string, string>();
  private shownOutline = "";

  constructor(private readonly onEdit: () => void) {
    this.grid.addEventListener("input", onEdit);
    this.kernels.addEventListener("change", () => {
      this.kernel = this.kernels.value;
      onEdit();
    });
  }

  get launch(): Launch {
    return { kernel: this.kernel, grid: this.grid.value, values: Object.fromEntries(this.values) };
  }

  replace({ kernel, grid, values }: Launch): void {
    this.kernel = kernel;
    this.grid.value = grid;
    this.values = new Map(Object.entries(values));
    this.shownOutline = "";
  }

  /** Rebuilds the fields only when they change, so that the one being typed in keeps the focus. */
  show(outline: Outline): void {
    if (JSON.stringify(outline) === this.shownOutline) return;
    this.shownOutline = JSON.stringify(outline);
    const { kernels, kernel, fields } = outline;
    show(this.kernels, ...options(kernels, kernels.indexOf(kernel)));
    show(byId("constexprs"), ...fields.filter((field) => field.constexpr).map((field) => this.input(field)));
    show(byId("arguments"), ...fields.filter((field) => !field.constexpr).map((field) => this.input(field)));
  }

  /** Says what is wrong with the fields, and marks those at fault. */
  showProblem(problem: Problem | undefined): void {
    show(byId("launch-problem"), problem && describeProblem(problem));
    for (const input of byId("launch-fields").querySelectorAll("input")) {
      const isAtFault = problem?.field !== undefined && this.isMeant(problem.field, input);
      input.ariaInvalid = isAtFault ? "true" : null;
    }
  }

  private isMeant(field: NonNullable<Problem["field"]>, input: HTMLInputElement): boolean {
    if (field === "empty") return input.required && !input.value.trim();
    return field === "grid" ? input === this.grid : input.name === field.parameter;
  }

  private input({ name, placeholder, constexpr }: Field): HTMLElement {
    const value = this.values.get(name) ?? "";
    const input = html("input", {
      name,
      value,
      placeholder,
      required: !placeholder,
      "aria-describedby": "launch-problem",
      spellcheck: "false",
      autocapitalize: "off",
    });
    const commit = (): void => {
      this.values.set(name, input.value);
      this.onEdit();
    };
    input.addEventListener("input", commit);
    if (constexpr) input.addEventListener("keydown", (event) => stepByPowerOfTwo(input, event) && commit());
    return html("label", {}, html("span", {}, name), input);
  }
}

/** Tile sizes are powers of two, so the up and down keys double and halve. */
function stepByPowerOfTwo(input: HTMLInputElement, event: KeyboardEvent): boolean {
  const factor = { ArrowUp: 2, ArrowDown: 0.5 }[event.key];
  if (!factor || !/^\d+$/.test(input.value)) return false;
  event.preventDefault();
  input.value = String(Math.max(1, Math.floor(Number(input.value) * factor)));
  return true;
}
