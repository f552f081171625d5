// What reading and writing agree on: which files they take, and how a version of one is named.
import { createHash, type Hash } from "node:crypto";
import { type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { type ResolvedPath, systemCodeOf } from "../../util/index.ts";

export const MAX_FILE_BYTES: number = 16 * 1024 * 1024;

export const finishHash = (hash: Hash): string => hash.digest("hex").slice(0, 32);

export const hashOf = (bytes: Buffer | string): string => finishHash(createHash("sha256").update(bytes));

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8192).includes(0);

export const missing = ({ name }: ResolvedPath): Error =>
  refusal(`${name} does not exist. Find the right path with search_files or list_dir.`);

export function statAt({ real, name }: Pick<ResolvedPath, "real" | "name">, stat: typeof statSync): Stats | undefined {
  try {
    return stat(real);
  } catch (error) {
    // Not `throwIfNoEntry`, which on newer Node hides ENOTDIR too.
    if (systemCodeOf(error) === "ENOENT") return undefined;
    if (systemCodeOf(error) !== "ENOTDIR") throw error;
    const above = { real: dirname(real), name: dirname(name) };
    statAt(above, statSync);
    throw refusal(`${above.name} is a file, so nothing can be inside it.`);
  }
}

/** Undefined where there is nothing. Opening a pipe or a device could block for ever, so those are refused. */
export function statOfFile({ real, name }: ResolvedPath): Stats | undefined {
  const stats = statAt({ real, name }, statSync);
  if (stats?.isDirectory())
    throw refusal(`${name} is a folder, and this tool takes a file. list_dir shows what is in it.`);
  if (stats && !stats.isFile()) throw refusal(`${name} is not a regular file.`);
  return stats;
}
