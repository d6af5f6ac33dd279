import type { Location } from "../../ir/index.js";
import type { SourceLine } from "./report.js";

export function sourceLineOf(location: Location | undefined): SourceLine | undefined {
  if (!location) return undefined;
  const { source, start } = location;
  const { line, column } = source.positionAt(start);
  return {
    file: source.name,
    line,
    column,
    text: source
      .lineText(line)
      .replace(/\p{Cc}/gu, " ")
      .trim(),
  };
}
