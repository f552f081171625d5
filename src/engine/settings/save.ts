// Writes to the user's settings file, which may hold keys and so is for its owner alone.

import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isScalar, parse, parseDocument, YAMLMap } from "yaml";
import { FlotillaError } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { replacePrivately } from "../os/index.ts";
import { isSecretAt } from "./fields.ts";
import { readObject } from "./layer.ts";
import { userSettingsPath } from "./load.ts";

/** Returns the file that was written, which is another if the settings file is a link. */
export function saveSettings(home: string, changes: readonly Change[]): string {
  const path = userSettingsPath(home);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const file = targetOf(path);
    const text = rewrite(existsSync(file) ? readFileSync(file, "utf8") : "", changes);
    if (changes.some((change) => isSecretAt(change.path))) chmodSync(home, 0o700);
    replacePrivately(file, text);
    return file;
  } catch (error) {
    const keys = changes.map((change) => change.path.join(".")).join(", ");
    throw new FlotillaError("storage", `${path} was not changed: ${messageOf(error)}. Set these by hand: ${keys}.`);
  }
}

/** A link is followed even if its file does not exist yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return existsSync(path) ? realpathSync(path) : resolve(realpathSync(dirname(path)), readlinkSync(path));
}

interface Change {
  path: readonly string[];
  value: string | number;
}

const BOM = "\ufeff";

/** Changes values in the text of a settings file, and leaves the rest as its author wrote it. */
function rewrite(text: string, changes: readonly Change[]): string {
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
