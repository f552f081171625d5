// Every version of a file that an agent has replaced or written, for diffs and undoing, and every image, by its hash.
// A large one is a list of chunks, which versions share. What a crash cut short has the wrong size, and is written again.
import * as fs from "node:fs";
import { join } from "node:path";
import { attempt } from "../../util/index.ts";
import { chunksOf, LARGEST_CHUNK } from "./chunks.ts";
import { hashOf, MAX_FILE_BYTES } from "./versions.ts";

/** A symlink is kept as these words and its target. */
export const LINK = "link to ";

type ChunkList = [hash: string, size: number][];

export const blobsOf = (sessionFolder: string): BlobStore => new BlobStore(join(sessionFolder, "versions"));

export class BlobStore {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  keep(bytes: Buffer, hash: string = hashOf(bytes)): string {
    if (this.#has(hash, bytes.length)) return hash;
    fs.mkdirSync(this.#folder, { recursive: true });
    if (bytes.length <= LARGEST_CHUNK) fs.writeFileSync(join(this.#folder, hash), bytes);
    else if (!this.#chunkList(hash)?.every(([chunk, size]) => this.#has(chunk, size))) {
      const list: ChunkList = chunksOf(bytes).map((chunk) => [this.keep(chunk), chunk.length]);
      fs.writeFileSync(join(this.#folder, `${hash}.chunks`), JSON.stringify(list));
    }
    return hash;
  }

  /** Keeps what is at the path, unless it is too large. Undefined where there is no file or symlink. */
  keepAt(path: string): { hash?: string; mode: number } | undefined {
    const stats = lstatIfFile(path);
    if (!stats) return undefined;
    const { mode, size } = stats;
    if (stats.isSymbolicLink()) return { mode, hash: this.keep(Buffer.from(LINK + fs.readlinkSync(path))) };
    return { mode, hash: size > MAX_FILE_BYTES ? undefined : this.keep(fs.readFileSync(path)) };
  }

  /** Undefined if it was not kept, or has been damaged since. */
  read(hash: string): Buffer | undefined {
    const names = this.#chunkList(hash)?.map(([chunk]) => chunk) ?? [hash];
    const paths = names.map((name) => join(this.#folder, name));
    const bytes = paths.every(fs.existsSync) ? Buffer.concat(paths.map((path) => fs.readFileSync(path))) : undefined;
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  #has(hash: string, size: number): boolean {
    return fs.statSync(join(this.#folder, hash), { throwIfNoEntry: false })?.size === size;
  }

  #chunkList(hash: string): ChunkList | undefined {
    return attempt(() => JSON.parse(fs.readFileSync(join(this.#folder, `${hash}.chunks`), "utf8")));
  }
}

export function lstatIfFile(path: string): fs.Stats | undefined {
  const stats = attempt(() => fs.lstatSync(path));
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}
