// Draws a listing of any size within an output limit: shallow paths first, and a summary for what is left out.
import { counted, formatCompact, formatCount, MAX_LINES, quote, weightOf } from "../../text/index.ts";
import type { Entry, Listing } from "./listing.ts";

const VENDORED = /^(node_modules|bower_components|vendor|third[_-]?party|Pods|\.yarn|\.?venv|dist|__pycache__)$/;
const KEY_FILES = /^(readme|(package|composer|deno)\.json$|(cargo|pyproject)\.toml$|go\.mod$|pom\.xml$|makefile$)/i;
const SYMLINK_MODE = "120000";
/** Each further batch of this many in a folder ranks as if it were one level deeper. */
const BATCH = { top: 100, below: 20 };

interface Node {
  name: string;
  path: string;
  entry?: Entry;
  children: Map<string, Node>;
  files: number;
  bytes: number;
}

export const formatSize = (bytes: number): string => `${formatCompact(bytes)}B`;

export function outline(listing: Listing, room: number): string {
  const root = treeOf(listing);
  const ranked = byImportance(root);
  const linesWith = (count: number) => linesOf(root, new Set(ranked.slice(0, count)), listing.truncated);
  const fits = (lines: string[]) => lines.length < MAX_LINES && weightOf(quote(lines.join("\n"))) <= room;

  let [fitting, most] = [0, Math.min(ranked.length, 2 * MAX_LINES)];
  if (fits(linesWith(most))) fitting = most;
  while (fitting < most) {
    const middle = Math.ceil((fitting + most) / 2);
    if (fits(linesWith(middle))) fitting = middle;
    else most = middle - 1;
  }
  return quote(linesWith(fitting).join("\n"));
}

function treeOf({ folder, entries }: Listing): Node {
  const nodeAt = (path: string, name: string): Node => ({ name, path, children: new Map(), files: 0, bytes: 0 });
  const root = nodeAt(folder, "");
  for (const entry of new Map(entries.map((each) => [each.path, each])).values()) {
    let node = root;
    for (const name of entry.path.slice(folder ? folder.length + 1 : 0).split("/")) {
      node.files += entry.type === "blob" ? 1 : 0;
      node.bytes += entry.size ?? 0;
      const child = node.children.get(name) ?? nodeAt(node.path ? `${node.path}/${name}` : name, name);
      node.children.set(name, child);
      node = child;
    }
    node.entry = entry;
  }
  return root;
}

const isFolder = ({ entry }: Node): boolean => !entry || entry.type === "tree";

function priorityOf(node: Node): number {
  if (node.name.startsWith(".")) return 3;
  if (isFolder(node)) return 1;
  return KEY_FILES.test(node.name) ? 0 : 2;
}

/** A folder always comes before what it holds. */
function byImportance(root: Node): Node[] {
  const ranks: { node: Node; level: number; position: number }[] = [];
  function rankWithin(folder: Node, folderLevel: number, folderPosition: number): void {
    const children = [...folder.children.values()].sort((a, b) => priorityOf(a) - priorityOf(b));
    const batch = folder === root ? BATCH.top : BATCH.below;
    for (const [index, node] of children.entries()) {
      // An only child takes its folder's line, so src/main/java/com/acme is no deeper than src.
      const [level, position] =
        children.length === 1 ? [folderLevel, folderPosition] : [folderLevel + 1 + Math.floor(index / batch), index];
      ranks.push({ node, level, position });
      if (!VENDORED.test(node.name)) rankWithin(node, level, position);
    }
  }
  rankWithin(root, 0, 0);
  return ranks.sort((a, b) => a.level - b.level || a.position - b.position).map(({ node }) => node);
}

function linesOf(root: Node, shown: ReadonlySet<Node>, truncated: boolean): string[] {
  function draw(node: Node): string[] {
    const path = /[\p{Cc}\p{Zl}\p{Zp}]/u.test(node.path) ? JSON.stringify(node.path) : node.path;
    if (!isFolder(node)) return [`${path} ${noteOn(node.entry)}`];
    const children = [...node.children.values()];
    const visible = children.filter((child) => shown.has(child));
    if (visible.length === 0) return [`${path || "."}/ (${summaryOf(node, truncated)})`];
    const hidden = children.length - visible.length;
    const rest =
      hidden > 0 ? [`${path || "."}/ (${formatCount(hidden)} more; in all ${summaryOf(node, truncated)})`] : [];
    const [files, folders] = [visible.filter((child) => !isFolder(child)), visible.filter(isFolder)];
    return [...files.flatMap(draw), ...folders.flatMap(draw), ...rest];
  }
  return draw(root);
}

function noteOn(entry: Entry | undefined): string {
  if (entry?.type === "commit") return "(submodule)";
  return entry?.mode === SYMLINK_MODE ? "(symlink)" : formatSize(entry?.size ?? 0);
}

function summaryOf({ name, files, bytes }: Node, truncated: boolean): string {
  if (truncated && files === 0) return "not listed";
  const kind = VENDORED.test(name) ? "vendored or generated, " : "";
  return `${kind}${truncated ? "at least " : ""}${counted(files, "file")}, ${formatSize(bytes)}`;
}
