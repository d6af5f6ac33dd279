/** A line and a column, both counted from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A part of a file that its users see on its own, such as a notebook's cell. */
export interface Section {
  readonly title: string;
  readonly firstLine: number;
}

/** The text of one input, with the name by which messages refer to it. */
export class SourceFile {
  #lineStarts: number[] | undefined;

  constructor(
    readonly name: string,
    readonly text: string,
    readonly sections: readonly Section[] = [],
  ) {}

  positionAt(offset: number): Position {
    const starts = this.lineStarts();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - starts[low] + 1 };
  }

  /** The text of a line, without its line end. */
  lineText(line: number): string {
    const starts = this.lineStarts();
    return this.text.slice(starts[line - 1], starts[line]).replace(/[\r\n]+$/, "");
  }

  private lineStarts(): number[] {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    return this.#lineStarts;
  }
}

/** The characters of a source from `start` up to `end`. */
export interface Location {
  readonly source: SourceFile;
  readonly start: number;
  readonly end: number;
  /** The call through which this code was inlined. */
  readonly caller?: Location;
}

/** `FILE:LINE:COLUMN`. */
export function formatLocation({ source, start }: Location): string {
  const { line, column } = source.positionAt(start);
  return `${source.name}:${line}:${column}`;
}

/** `line 2 of cell 5`, in a file that has sections. */
export function placeInSection({ source, start }: Location): string | undefined {
  const { line } = source.positionAt(start);
  const section = source.sections.findLast(({ firstLine }) => firstLine <= line);
  return section && `line ${line - section.firstLine + 1} of ${section.title}`;
}
