// Changes values in the text of a settings file, and leaves the rest as its author wrote it.

import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isScalar, type Pair, parse, parseDocument, Scalar, YAMLMap } from "yaml";
import type { Entry } from "./entry.ts";
import { readObject } from "./layer.ts";

export interface SettingChange {
  /** Names are in lower case, as the settings hold them. */
  path: readonly string[];
  /** Null removes the setting, with all that is under it. */
  value: string | number | null;
  /** A server gave the value. It replaces only an earlier report, and never what a person wrote. */
  isReported?: boolean;
}

const BOM = "\ufeff";

export function rewrite(text: string, wanted: readonly SettingChange[]): string {
  const bom = text.startsWith(BOM) ? BOM : "";
  const before = text.slice(bom.length).replaceAll("\r\n", "\n");
  const document: Document = parseDocument(before, { merge: true });
  const root = isMap(document.contents) ? document.contents : new YAMLMap();
  document.contents = root;
  const entries = entriesIn(before);
  const changes = wanted.filter(
    (change) => !change.isReported || !entries.some((entry) => covers(change, entry)) || holdsReport(root, change.path),
  );
  for (const change of changes) {
    if (change.value === null) removeIn(root, change.path);
    else setIn(root, change);
  }
  const indent = /^ +(?=[^\s#-])/m.exec(before)?.[0].length;
  const written = document.toString({ lineWidth: 0, indent: indent ?? 2 });
  // Nothing could be added by hand below an empty `{}`.
  const after = root.items.length > 0 ? written : written.replace(/^\{\}\s*/m, "");

  // Through an anchor, a key could reach another provider's server, or outlast its removal.
  const others = (some: Entry[]) => some.filter((entry) => !changes.some((change) => covers(change, entry)));
  const now = entriesIn(after);
  if (!isDeepStrictEqual(others(entries), others(now)))
    throw new Error("its YAML anchors would carry the change to other settings");
  if (changes.some((change) => change.value === null && now.some((entry) => covers(change, entry))))
    throw new Error("its YAML anchors would keep a setting that must go");
  return bom + (text.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
}

const entriesIn = (text: string): Entry[] =>
  readObject(parse(text, { merge: true, logLevel: "error" }), { name: "the file", warn: () => {} });

const covers = ({ path }: SettingChange, entry: Entry): boolean => path.every((key, at) => entry.path[at] === key);

/** `api_key` and `apiKey` are one setting, but `my-box` and `mybox` are two providers, or two models. */
function pairAt(map: YAMLMap, path: readonly string[], depth: number): Pair | undefined {
  const isName = path[0] === "providers" && depth % 2 === 1;
  const spelling = (key: unknown) =>
    String(key)
      .toLowerCase()
      .replace(isName ? /^\s+|\s+$/g : /[\s_-]/g, "");
  return map.items.findLast((item) => spelling(item.key) === spelling(path[depth]));
}

/** It repeats the value, so that a value which a person has changed since no longer counts as a report. */
const reportNote = (value: unknown): string => ` the server reported ${value}`;

function holdsReport(root: YAMLMap, path: readonly string[]): boolean {
  const node = path.reduce<unknown>((map, _, depth) => isMap(map) && pairAt(map, path, depth)?.value, root);
  return isScalar(node) && node.comment === reportNote(node.value);
}

function setIn(map: YAMLMap, change: SettingChange, depth = 0): void {
  const { path, value, isReported } = change;
  const pair = pairAt(map, path, depth);
  const key = pair?.key ?? path[depth];
  if (depth === path.length - 1) {
    map.set(key, isReported ? Object.assign(new Scalar(value), { comment: reportNote(value) }) : value);
    return;
  }
  const old = pair?.value;
  const inner = isMap(old) ? old : new YAMLMap();
  if (isScalar(old)) inner.commentBefore = old.comment;
  map.set(key, inner);
  setIn(inner, change, depth + 1);
}

/** A section that is left empty goes too. The comments above what goes stay, since they may be about more than it. */
function removeIn(map: YAMLMap, path: readonly string[], depth = 0): void {
  const pair = pairAt(map, path, depth);
  if (!pair) return;
  const above = [isNode(pair.key) ? pair.key.commentBefore : undefined];
  if (depth < path.length - 1) {
    if (!isMap(pair.value)) return;
    removeIn(pair.value, path, depth + 1);
    if (pair.value.items.length > 0) return;
    above.push(pair.value.commentBefore, pair.value.comment);
  }
  const index = map.items.indexOf(pair);
  map.items.splice(index, 1);
  const next = map.items[index]?.key;
  const joined = (below?: string | null) => [...above, below].filter(Boolean).join("\n") || undefined;
  if (isNode(next)) next.commentBefore = joined(next.commentBefore);
  else map.comment = joined(map.comment);
}
