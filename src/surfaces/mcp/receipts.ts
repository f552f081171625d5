// Which results the client has been given. The record lies beside the journal, so that it outlives the process.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ResultId } from "../../protocol/index.ts";

const fileIn = (folder: string): string => join(folder, "mcp-receipts.log");

export const keyOf = ({ from, run }: ResultId): string => `${from}/${run}`;

/** True of a session that `flotilla mcp` has served. */
export const hasReceipts = (folder: string): boolean => existsSync(fileIn(folder));

export class Receipts {
  readonly #file: string;
  readonly #given = new Set<string>();

  constructor(folder: string) {
    this.#file = fileIn(folder);
    this.#apply(readFileSync(this.#file, { encoding: "utf8", flag: "a+" }));
  }

  has(id: ResultId): boolean {
    return this.#given.has(keyOf(id));
  }

  record(what: "given" | "returned", ids: readonly ResultId[]): void {
    // The newline comes first and the full stop last, so that a torn line counts for nothing and spoils no other.
    const lines = ids.map((id) => `\n${what} ${keyOf(id)}.`).join("");
    appendFileSync(this.#file, lines);
    this.#apply(lines);
  }

  #apply(lines: string): void {
    for (const [, what, key = ""] of lines.matchAll(/^(given|returned) (\S+)\.$/gm)) {
      if (what === "given") this.#given.add(key);
      else this.#given.delete(key);
    }
  }
}
