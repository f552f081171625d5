// Writes to the user's settings file, which may hold keys and so is for its owner alone.

import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { FlotillaError } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { replacePrivately } from "../os/index.ts";
import { isSecretAt } from "./fields.ts";
import { userSettingsPath } from "./load.ts";
import { splitModelName } from "./providers.ts";
import { rewrite, type SettingChange } from "./rewrite.ts";

export type { SettingChange };

/** The change that gives a model the context which its server has reported. */
export function reportedWindow(model: string, tokens: number): SettingChange {
  const { provider, id } = splitModelName(model);
  return {
    path: ["providers", provider, "models", id.toLowerCase(), "contextWindow"],
    value: tokens,
    isReported: true,
  };
}

/** Returns the file that was written, which is another if the settings file is a link. */
export function saveSettings(home: string, changes: readonly SettingChange[]): string {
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
    throw new FlotillaError("storage", `${path} was not changed: ${messageOf(error)}. Change these by hand: ${keys}.`);
  }
}

/** A link is followed even if its file does not exist yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return existsSync(path) ? realpathSync(path) : resolve(realpathSync(dirname(path)), readlinkSync(path));
}
