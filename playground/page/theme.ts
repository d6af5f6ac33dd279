/** The page follows the system's colour scheme, until this button picks the other one. */
export function attachThemeButton(button: HTMLElement): void {
  const { style } = document.documentElement;
  button.addEventListener("click", () => {
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  });
}
