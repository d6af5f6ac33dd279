import { expect } from "vitest";
import { projectPath, readProjectFile } from "../support/files.js";

export function table(headings: string[], rows: string[][]): string {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |\n`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("");
}

/** Compares the part of a page between `<!-- generated: NAME -->` and `<!-- end -->`. */
export async function expectSection(page: string, name: string, content: string) {
  const section = new RegExp(`(?<=<!-- generated: ${name} -->\n)[^]*?(?=<!-- end -->)`);
  const text = readProjectFile(page);
  expect(text).toMatch(section);
  await expect(text.replace(section, () => content)).toMatchFileSnapshot(projectPath(page));
}
