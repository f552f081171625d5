// Changes values in the text of a settings file, and leaves the rest as its author wrote it.
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isScalar, parse, parseDocument, YAMLMap } from "yaml";
import { readObject } from "./layer.ts";

export interface Change {
  path: readonly string[];
  value: string | number;
}

const BOM = "\ufeff";

export function rewrite(text: string, changes: readonly Change[]): string {
  const bom = text.startsWith(BOM) ? BOM : "";
  const before = text.slice(bom.length).replaceAll("\r\n", "\n");
  const document: Document = parseDocument(before, { merge: true });
  const root = isMap(document.contents) ? document.contents : new YAMLMap();
  document.contents = root;
  for (const { path, value } of changes) setIn(root, path, value);
  const indent = /^ +(?=[^\s#-])/m.exec(before)?.[0].length;
  const after = document.toString({ lineWidth: 0, indent: indent ?? 2 });
  // Through an anchor, a key could reach another provider's server.
  if (!isDeepStrictEqual(othersIn(before, changes), othersIn(after, changes)))
    throw new Error("its YAML anchors would carry the change to other settings");
  return bom + (text.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
}

/** `api_key` and `apiKey` are one setting, but `my-box` and `mybox` are two providers. */
const spelling = (key: unknown, isName: boolean): string =>
  String(key)
    .toLowerCase()
    .replace(isName ? /^\s+|\s+$/g : /[\s_-]/g, "");

function setIn(map: YAMLMap, [key, ...rest]: readonly string[], value: Change["value"], holdsNames = false): void {
  const pair = map.items.findLast((item) => spelling(item.key, holdsNames) === spelling(key, holdsNames));
  const written = pair?.key ?? key;
  const old = pair?.value;
  if (rest.length === 0) {
    map.set(written, value);
    return;
  }
  const inner = isMap(old) ? old : new YAMLMap();
  if (isScalar(old)) inner.commentBefore = old.comment;
  map.set(written, inner);
  setIn(inner, rest, value, key === "providers");
}

const othersIn = (text: string, changes: readonly Change[]) =>
  readObject(parse(text, { merge: true, logLevel: "error" }), { name: "the file", warn: () => {} }).filter(
    (entry) => !changes.some(({ path }) => isDeepStrictEqual(path, entry.path)),
  );
