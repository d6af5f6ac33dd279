import type { Problem } from "../protocol.js";
import { button, html } from "./dom.js";

/** A problem in words. `goTo`, where there is one, takes the user to its place in the source. */
export function describeProblem(
  { severity, message, help, place, field }: Problem,
  goTo?: (offset: number) => void,
): Node {
  return html(
    "div",
    { class: `problem ${severity}` },
    html("b", {}, severity),
    html(
      "p",
      {},
      place && goTo && button(`line ${place.line}`, () => goTo(place.from)),
      field === "grid" && "In the grid: ",
      typeof field === "object" && `In ${field.parameter}: `,
      message,
      help && html("small", {}, help),
    ),
  );
}
