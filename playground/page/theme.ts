import { recall, remember } from "./storage.js";

/** The page follows the system's colour scheme, until this button picks the other one. */
export function attachThemeButton(button: HTMLElement): void {
  const { style } = document.documentElement;
  style.colorScheme = recall("localStorage", "theme") ?? "";
  button.addEventListener("click", () => {
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
    remember("localStorage", "theme", style.colorScheme);
  });
}
