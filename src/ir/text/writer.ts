import type { Location } from "../location.js";

/** Generated text, with the source that each of its lines came from. */
export interface Listing {
  readonly text: string;
  readonly locations: readonly (Location | undefined)[];
}

/** Collects indented lines. */
export class TextWriter {
  readonly #lines: string[] = [];
  readonly #locations: (Location | undefined)[] = [];
  #indent = "";

  line(text: string, location?: Location): void {
    this.#lines.push(text && this.#indent + text);
    this.#locations.push(location);
  }

  /** Adds to the last line. */
  append(text: string): void {
    this.#lines[this.#lines.length - 1] += text;
  }

  indented(write: () => void): void {
    this.#indent += "  ";
    write();
    this.#indent = this.#indent.slice(2);
  }

  /** The lines so far, after those of `header`. */
  finish(header: readonly string[] = []): Listing {
    return {
      text: `${[...header, ...this.#lines].join("\n")}\n`,
      locations: [...header.map(() => undefined), ...this.#locations],
    };
  }
}
