// Searches with ripgrep, which honours .gitignore.
import { spawn } from "node:child_process";
import { once } from "node:events";
import picomatch from "picomatch";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { type ResolvedPath, readingsOf } from "../../util/index.ts";
import { isInRepository } from "./git.ts";

export interface Search {
  /** Without one, files are listed. */
  pattern?: string;
  /** How many lines to show before and after each match. */
  context?: number;
  /** Lists the files that match, instead of their lines. */
  filesOnly?: boolean;
  glob?: string;
  resolved: ResolvedPath;
  root: string;
  /** No further result is taken once there are this many lines, context included. */
  limit: number;
  /** Given a path relative to the workspace, or absolute outside it. */
  mayRead(name: string): boolean;
  signal: AbortSignal;
}

export interface Found {
  /** Paths, or `path:line:match` and `path-line-context` with `--` between groups. */
  lines: string[];
  /** How many of them are paths or matches. */
  count: number;
  hasMore: boolean;
}

/** A path in a list of files has no line. */
interface Row {
  name: string;
  line?: { number: number; isContext: boolean; text: string };
}

const ALWAYS = ["--no-config", "--null", "--crlf", "--hidden", "--glob=!.git", "--sort=path", "--no-messages"];
const FOR_MATCHES = [
  "--line-number",
  "--with-filename",
  // Its separators would show where a hidden file matched.
  "--no-context-separator",
  "--max-columns=300",
  "--max-columns-preview",
];
const BINARY_NOTICE = /binary file .*\(found "\\0" byte around offset \d+\)\r?$/;

/** For a caller that need not say what was cut. */
export const search = async (query: Search): Promise<string[]> => (await searchAndCount(query)).lines;

export async function searchAndCount(query: Search): Promise<Found> {
  const { pattern, context = 0, filesOnly, glob, resolved, root, mayRead, signal } = query;
  const { rgPath } = await import("@vscode/ripgrep");
  const shown = filesOnly ? ["--files-with-matches"] : [...FOR_MATCHES, `--context=${context}`];
  const mode = pattern ? [...shown, `--regexp=${pattern}`] : ["--files"];
  // Outside a repository, ripgrep must be told to honour .gitignore. Inside one, telling it brings in those above it.
  const child = spawn(
    rgPath,
    [...ALWAYS, ...(isInRepository(resolved.real) ? [] : ["--no-require-git"]), ...mode, "--", resolved.name],
    {
      cwd: root,
      env: {},
      signal,
      stdio: ["ignore", "pipe", "pipe"],
    },
  );
  const complaint = child.stderr.toArray().catch(() => []);
  const closed = once(child, "close");
  closed.catch(() => {});
  const matchesGlob = globFilter(glob, resolved);
  const output = child.stdout.setEncoding("utf8");
  const rows = pattern && !filesOnly ? linesIn(output) : pathsIn(output);
  const found = await collect(rows, (name) => matchesGlob(name) && mayRead(name), query);
  child.kill();
  child.stdout.destroy();
  await closed;
  const message = Buffer.concat(await complaint).toString();
  if (found.count === 0 && /regex|pattern|literal/.test(message))
    throw refusal(`The pattern is not a valid regular expression: ${oneLine(message, 300)}`);
  return found;
}

/** Stops only at a match, so that the last one keeps its context and no context stands without its match. */
async function collect(
  rows: AsyncIterable<Row>,
  isWanted: (name: string) => boolean,
  { context = 0, limit }: Search,
): Promise<Found> {
  const taken: Row[] = [];
  const leading: Row[] = [];
  let lastMatch: Row | undefined;
  let count = 0;
  let hasMore = false;
  for await (const row of rows) {
    if (!isWanted(row.name)) continue;
    if (row.line?.isContext) {
      (distance(lastMatch, row) <= context ? taken : leading).push(row);
      continue;
    }
    hasMore = taken.length >= limit;
    if (hasMore) break;
    taken.push(...leading.splice(0), row);
    lastMatch = row;
    count++;
  }
  const startsGroup = (row: Row, index: number) =>
    context > 0 && index > 0 && row.line && distance(taken[index - 1], row) > 1;
  const lines = taken.flatMap((row, index) => (startsGroup(row, index) ? ["--", format(row)] : format(row)));
  return { lines, count, hasMore };
}

const distance = (from: Row | undefined, to: Row): number =>
  from?.line && to.line && from.name === to.name ? to.line.number - from.line.number : Infinity;

const format = ({ name, line }: Row): string =>
  line ? [name, line.number, line.text].join(line.isContext ? "-" : ":") : name;

const nameOf = (path: string): string => path.replace(/^\.\//, "");

async function* pathsIn(output: AsyncIterable<string>): AsyncGenerator<Row> {
  for await (const path of split(output, "\0")) yield { name: nameOf(path) };
}

async function* linesIn(output: AsyncIterable<string>): AsyncGenerator<Row> {
  // A path may hold a newline, and its last line alone would name another file.
  let pathStart = "";
  for await (const piece of split(output, "\n")) {
    const [, path, number, mark, text = ""] = /^([^\0]*)\0(\d+)([:-])([^\0]*)/.exec(piece) ?? [];
    if (path === undefined) {
      pathStart = BINARY_NOTICE.test(piece) ? "" : `${pathStart}${piece}\n`;
      continue;
    }
    const line = { number: Number(number), isContext: mark === "-", text: text.replace(/\r$/, "") };
    yield { name: nameOf(pathStart + path), line };
    pathStart = "";
  }
}

// Not readline, which would also break at a carriage return and part the text from its file's name.
async function* split(stream: AsyncIterable<string>, separator: string): AsyncGenerator<string> {
  let partial = "";
  for await (const text of stream) {
    const pieces = (partial + text).split(separator);
    partial = pieces.pop() ?? "";
    yield* pieces;
  }
}

// Not ripgrep's --glob, which would bring ignored files back.
function globFilter(glob: string | undefined, { name: folder }: ResolvedPath): (name: string) => boolean {
  if (!glob) return () => true;
  const excludes = glob.startsWith("!");
  const pattern = glob.replace(/^!?(\.\/)?/, "");
  const matches = picomatch(readingsOf(pattern.includes("/") ? pattern : `**/${pattern}`), { dot: true });
  return (name) =>
    excludes !== (matches(name) || (name.startsWith(`${folder}/`) && matches(name.slice(folder.length + 1))));
}
