// What `persist` keeps between runs. Nothing in it is needed, so whatever is amiss with it is only a miss.
import { releaseId } from "#embedded";
import { hashText } from "../ir/hash.js";
import type { Eventually } from "../runtime/engine.js";

/** Texts by name: a folder or a database. Several runs may use it at once, and either call may fail. */
export interface Shelf {
  read(name: string): Eventually<string | undefined>;
  write(name: string, text: string): Eventually<void>;
}

/** JSON values by key. Each is sealed with a hash of itself, its key and the release that wrote it. */
export class Store {
  constructor(private readonly shelf: Shelf) {}

  async get<T>(key: readonly unknown[]): Promise<T | undefined> {
    try {
      const text = (await this.shelf.read(nameOf(key))) ?? "";
      const json = text.slice(text.indexOf("\n") + 1);
      return text === sealed(key, json) ? JSON.parse(json) : undefined;
    } catch {
      return undefined;
    }
  }

  async set(key: readonly unknown[], value: unknown): Promise<void> {
    const text = sealed(key, JSON.stringify(value));
    try {
      await this.shelf.write(nameOf(key), text);
    } catch {
      // It is full, or not ours to write. The next run compiles again.
    }
  }
}

function nameOf(key: readonly unknown[]): string {
  return hashText(JSON.stringify(key));
}

function sealed(key: readonly unknown[], json: string): string {
  return `${hashText(releaseId() + JSON.stringify(key) + json)}\n${json}`;
}
