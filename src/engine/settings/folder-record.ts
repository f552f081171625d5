// What the user has said about one workspace. It is kept in the home folder, where no project can plant it.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { misuse } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { replacePrivately } from "../os/index.ts";

interface FolderRecord {
  /** A digest of each project setting that the user trusted. */
  trusted: string[];
  /** A digest of the project settings that the user last refused, taken together. */
  declined?: string;
  /** Rules granted "always in this folder". */
  allow: string[];
}

export const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32);

const folderRecordPath = (home: string, cwd: string): string => join(home, "folders", `${digest(cwd)}.json`);

export function readFolderRecord(home: string, cwd: string): FolderRecord {
  const path = folderRecordPath(home, cwd);
  if (!existsSync(path)) return { trusted: [], allow: [] };
  try {
    const list = z.array(z.string());
    const record = z.object({ trusted: list, declined: z.string().optional(), allow: list });
    return record.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    throw misuse(`${path} cannot be read (${messageOf(error)}). Delete it to forget what was trusted in ${cwd}.`);
  }
}

export function updateFolderRecord(home: string, cwd: string, change: (record: FolderRecord) => FolderRecord): void {
  const path = folderRecordPath(home, cwd);
  const record = { version: 1, folder: cwd, ...change(readFolderRecord(home, cwd)) };
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replacePrivately(path, `${JSON.stringify(record, null, 2)}\n`);
}
