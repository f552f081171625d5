// Where a map's items come from: a list, a file, or the files that match a glob.

import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import picomatch from "picomatch";
import { type Json, MAX_ITEMS, type MapRequest, type MapSpec, misuse } from "../../protocol/index.ts";
import { formatCount, oneLine } from "../../text/index.ts";
import { attempt, isIn, isRecord, messageOf, type ResolvedPath, readingsOf } from "../../util/index.ts";
import { type PathResolver, search } from "../workspace/index.ts";
import { decodeItems, isWorkbook, linesIn, MAX_ITEMS_MB } from "./lines.ts";
import { readTable } from "./table.ts";
import { keyOf } from "./template.ts";

/** The first bytes of a ZIP archive, and of Excel's older format. */
const WORKBOOK_MARKS = ["504b0304", "d0cf11e0"];

export interface Items extends Pick<MapSpec, "isOfFiles" | "columns" | "hasBom"> {
  items: readonly Json[];
  /** What the user should know of how they were read. */
  warning?: string;
}

export interface Reader {
  paths: PathResolver;
  mayRead(name: string): boolean;
  signal: AbortSignal;
}

/** `wanted` are the names of the placeholders, by which a table's header is found. */
export async function readItems(request: MapRequest, reader: Reader, wanted: readonly string[]): Promise<Items> {
  const { items, itemsFile, glob } = request;
  if (glob !== undefined) return checked(await filesMatching(glob, reader), `No file matches ${glob}, ${LEFT_OUT}`);
  if (itemsFile === undefined) return checked(listOf(items ?? []), "The list of items is empty");
  const file = reader.paths.resolve(itemsFile);
  return checked(itemsIn(file, wanted), `${file.name} has no items`);
}

const LEFT_OUT =
  "of those that are neither ignored by git nor denied. A glob starts at the workspace, and ** reaches below";

function checked(found: Items, whyNone: string): Items {
  if (found.items.length === 0) throw misuse(`${whyNone}.`);
  if (found.items.length > MAX_ITEMS)
    throw misuse(`There are more than ${formatCount(MAX_ITEMS)} items, the most that a map takes. Split the list.`);
  return found;
}

function listOf(items: readonly Json[]): Items {
  const columns = new Set<string>();
  for (const item of items) if (isRecord(item)) for (const key in item) columns.add(key);
  return { items, columns: [...columns], isOfFiles: false };
}

async function filesMatching(glob: string, { paths, mayRead, signal }: Reader): Promise<Items> {
  const { base, entry } = paths.scopeEntry(glob);
  const matches = picomatch(readingsOf(entry));
  const isWanted = (name: string) => (entry === "." || isIn(entry, name) || matches(name)) && mayRead(name);
  // The folder may be named by a set, as in [ab]/x.ts.
  const resolved = paths.kindOf(base) ? base : paths.resolve(picomatch.scan(entry).base || ".");
  const items = await search({ resolved, root: paths.root, limit: MAX_ITEMS + 1, mayRead: isWanted, signal });
  return { items, columns: [], isOfFiles: true };
}

function itemsIn({ real, name }: ResolvedPath, wanted: readonly string[]): Items {
  const extension = extname(name).toLowerCase();
  const stats = attempt(() => statSync(real));
  if (!stats?.isFile()) throw misuse(`${name} ${stats ? "is not a file" : "does not exist"}, so it has no items.`);
  if (stats.size > MAX_ITEMS_MB * 2 ** 20)
    throw misuse(`${name} is larger than ${MAX_ITEMS_MB} MB, the most that a map takes. Split it.`);
  const bytes = readFileSync(real);
  if (isWorkbook(name) || WORKBOOK_MARKS.includes(bytes.toString("hex", 0, 4)))
    throw misuse(`${name} is a workbook or an archive. Save the sheet as "CSV UTF-8", and give that file.`);
  const text = decodeItems(name, bytes);
  if (extension === ".json") return listOf(jsonListIn(name, text));
  if (extension === ".jsonl" || extension === ".ndjson")
    return listOf(linesIn(text, (line, number) => parseJson(line, () => `${name}, line ${number}`)));
  if (extension !== ".csv" && extension !== ".tsv") return listOf(linesIn(text, String));
  const columns = wanted.filter((each) => keyOf(each) !== "item");
  return { ...readTable(name, text, columns), isOfFiles: false, hasBom: bytes[0] === 0xef || undefined };
}

function jsonListIn(name: string, text: string): Json[] {
  const lineAt = (position: number) => (position ? `, line ${text.slice(0, position).split("\n").length}` : "");
  const list = text.trim() ? parseJson(text, (position) => name + lineAt(position)) : [];
  if (Array.isArray(list)) return list;
  throw misuse(`${name} does not hold a JSON list. Put the items in [ ], or one on each line of a .jsonl file.`);
}

/** An integer that a double cannot hold, such as an id, becomes text and keeps its digits. */
function parseJson(json: string, placeOf: (position: number) => string): Json {
  const asText = (token: string) => (/^-?\d+$/.test(token) && !Number.isSafeInteger(+token) ? `"${token}"` : token);
  try {
    return JSON.parse(/\d{16}/.test(json) ? json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, asText) : json);
  } catch (error) {
    const message = messageOf(error);
    const place = placeOf(Number(/position (\d+)/.exec(message)?.[1] ?? 0));
    throw misuse(`${place}: it is not JSON (${oneLine(message, 150)}). Correct it, or remove it.`);
  }
}
