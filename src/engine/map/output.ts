// The file that a map's rows go to. It is replaced whole, and only while it holds what the map last wrote.

import { createHash } from "node:crypto";
import { createReadStream, existsSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Agent, asStoredRow, type MapChange, mapOf, misuse } from "../../protocol/index.ts";
import { attempt, messageOf, type ResolvedPath } from "../../util/index.ts";
import type { Ledger } from "../journal/index.ts";
import type { RowFormat } from "./csv.ts";
import { isWorkbook } from "./lines.ts";
import { pagesOfRows } from "./rows.ts";

type Output = NonNullable<MapChange["output"]>;

const DELIMITERS: Record<string, string> = { ".csv": ",", ".tsv": "\t" };

const KEPT_HASHES = 8;

const JSON_LINES: RowFormat = { header: "", format: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("") };

/** Makes the file, so that a place which cannot be written is known before any request. An empty one is taken over. */
export function claimOutput({ real: path, name }: Pick<ResolvedPath, "real" | "name">): Output {
  if (isWorkbook(name))
    throw misuse(`${name} would be a workbook, which a map does not write. Name a .csv file, which spreadsheets open.`);
  const stats = attempt(() => statSync(path));
  if (stats && !stats.isFile()) throw misuse(`${name} is not a file, so the rows cannot go there. Name a new file.`);
  if (stats?.size) throw misuse(`${name} exists, and is not this map's. Name another file for the rows, or remove it.`);
  try {
    writeFileSync(path, "", { flag: "a" });
  } catch (error) {
    const why = existsSync(dirname(path)) ? messageOf(error) : "its folder does not exist";
    throw misuse(`${name} cannot be written: ${why}. Name another file for the rows.`);
  }
  return { path, hashes: [] };
}

/** A link in the folder's place would lead the rows to where nobody approved. */
function checkFolder(path: string): void {
  if (attempt(() => realpathSync(dirname(path))) !== dirname(path))
    throw misuse(`${path} cannot be written: its folder is gone. Name another file for the rows.`);
}

/** The map may write while the file is read, so what it has written by then counts too. */
export async function checkOutput(agent: Agent, { path, hashes }: Output): Promise<void> {
  checkFolder(path);
  if (!attempt(() => statSync(path).size)) return;
  const hash = createHash("sha1");
  await pipeline(createReadStream(path), hash);
  if (![...hashes, ...(mapOf(agent).output?.hashes ?? [])].includes(hash.read().toString("hex")))
    throw misuse(
      `${path} has been changed since the map wrote it, so it is not overwritten. Name another file for the rows, or remove it.`,
    );
}

/** It yields between pages, so a long list holds up no agent. */
export async function writeOutput(ledger: Ledger, agent: Agent, version: string): Promise<void> {
  const { output, spec } = mapOf(agent);
  if (!output) return;
  const { path } = output;
  const delimiter = DELIMITERS[extname(path).toLowerCase()];
  const { header, format } = delimiter ? (await import("./csv.ts")).tableFormat(spec, delimiter) : JSON_LINES;
  // Snapshots pass over this name, and it is fixed so that the next write clears what a crash has left.
  const draft = join(dirname(path), `.flotilla-${agent.id}.tmp`);
  const hash = createHash("sha1");
  const mode = attempt(() => statSync(path).mode);
  checkFolder(path);
  await rm(draft, { force: true });
  const file = await open(draft, "wx", mode);
  try {
    const write = (text: string) => {
      hash.update(text);
      return file.writeFile(text);
    };
    await write(header);
    for (const rows of pagesOfRows(ledger, agent)) await write(format(rows.map(asStoredRow)));
    await file.sync();
    await checkOutput(agent, output);
    // After a crash between this commit and the rename, the file still holds an earlier one.
    const hashes = [...new Set([...output.hashes, hash.digest("hex")])].slice(-KEPT_HASHES);
    const isStillWanted = () => mapOf(agent).output?.path === path;
    if (!isStillWanted()) return;
    ledger.commit([{ type: "map_changed", agent: agent.id, output: { path, hashes } }], true);
    await rename(draft, path);
    if (isStillWanted()) ledger.commit([{ type: "map_changed", agent: agent.id, output: { path, hashes, version } }]);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}
