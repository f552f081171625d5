// Finds Markdown files in folders, and reads those that have changed.

import { type Dirent, readdirSync, statSync } from "node:fs";
import { messageOf, systemCodeOf } from "../../util/index.ts";
import { readText } from "../os/index.ts";

export const MAX_MARKDOWN_BYTES: number = 256 * 1024;
const MAX_FOLDER_DEPTH = 4;

export type Found<Content> = { file: string } & (Content | { problem: string });

export class MarkdownFiles<Content extends object> {
  readonly #parse: (file: string, text: string) => Content;
  readonly #read = new Map<string, { stamp: string; found: Found<Content> }>();

  /** `parse` throws the cause if a file cannot be used. */
  constructor(parse: (file: string, text: string) => Content) {
    this.#parse = parse;
  }

  /** Those in the folder and a few levels below it. */
  below(folder: string, skips?: (name: string) => boolean, depth = 1): Found<Content>[] {
    return this.each(folder, (entry, path) => {
      if (skips?.(entry.name)) return [];
      if (/\.md$/i.test(entry.name)) return [this.read(path)];
      return !entry.isFile() && depth < MAX_FOLDER_DEPTH ? this.below(path, skips, depth + 1) : [];
    });
  }

  /** Visits what is in the folder and not hidden. A folder that does not exist is empty. */
  each(folder: string, visit: (entry: Dirent, path: string) => Found<Content>[]): Found<Content>[] {
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      return /^(ENOENT|ENOTDIR)$/.test(systemCodeOf(error) ?? "") ? [] : [{ file: folder, problem: messageOf(error) }];
    }
    return entries.flatMap((entry) => (entry.name.startsWith(".") ? [] : visit(entry, `${folder}/${entry.name}`)));
  }

  /** A file that has not changed gives the same object as before. */
  read(file: string): Found<Content> {
    try {
      const stats = statSync(file);
      const stamp = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
      const known = this.#read.get(file);
      if (known?.stamp === stamp) return known.found;
      const found = { file, ...this.#parse(file, readText(file, MAX_MARKDOWN_BYTES)) };
      this.#read.set(file, { stamp, found });
      return found;
    } catch (error) {
      return { file, problem: messageOf(error) };
    }
  }
}
