// Reads the rules and hooks in Claude Code's settings files, of the project and of the user.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { counted, oneLine } from "../../../text/index.ts";
import { isRecord } from "../../../util/index.ts";
import { foldersDownTo, readText } from "../../os/index.ts";
import type { Entry, FileNote } from "../entry.ts";
import { readHooks } from "../hooks.ts";
import { describeJsonError } from "../json-error.ts";
import { type RulePlace, translateRule } from "./rules.ts";

export interface Imports {
  /** These hold at once. */
  restrictions: Entry[];
  /** Allow rules and hooks, which wait for a yes: for the folder, or once for the user's own. */
  project: Entry[];
  user: Entry[];
  notes: FileNote[];
}

const LISTS = { deny: "deny", ask: "ask", allow: "importedAllow" } as const;
/** Editors accept both in a settings file. Each also matches a string, so as to leave it alone. */
const COMMENTS = /("(?:[^"\\]|\\.)*")|\/\/.*/g;
const LAST_COMMAS = /("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])/g;
const IGNORED = ["env", "defaultMode", "additionalDirectories"];

export const noImports = (): Imports => ({ restrictions: [], project: [], user: [], notes: [] });

export function readImports(cwd: string, userHome: string): Imports {
  const imports = noImports();
  const user = join(userHome, ".claude");
  const files = [
    { file: join(user, "settings.json"), place: { cwd, root: user }, owner: imports.user },
    ...foldersDownTo(cwd).flatMap((root) =>
      ["settings.json", "settings.local.json"].map((name) => ({
        file: join(root, ".claude", name),
        place: { cwd, root, isAbove: root !== cwd },
        owner: imports.project,
      })),
    ),
  ].filter(({ file }, index, all) => all.findIndex((other) => other.file === file) === index && existsSync(file));
  let hasHooks = true;
  for (const { file, place, owner } of files) {
    const note = (text: string, isProblem = false) => imports.notes.push({ file, text, isProblem });
    const settings = readJson(file, note);
    if (!settings) continue;
    const entries = entriesIn(settings, { file, place, note });
    for (const entry of entries) (/^(deny|ask)$/.test(entry.path[1] ?? "") ? imports.restrictions : owner).push(entry);
    // A project cannot switch off the user's own guards.
    if (settings.disableAllHooks === true && owner.some(({ path }) => path[0] === "hooks")) {
      owner.splice(0, Infinity, ...owner.filter(({ path }) => path[0] !== "hooks"));
      // A pull could otherwise take a trusted guard away unnoticed.
      note("switches hooks off, with disableAllHooks", owner === imports.project);
    }
    if (owner === imports.user) hasHooks = settings.disableAllHooks !== true;
  }
  return hasHooks ? imports : { ...imports, project: imports.project.filter(({ path }) => path[0] !== "hooks") };
}

type Note = (text: string, isProblem?: boolean) => void;

function readJson(file: string, note: Note): Record<string, unknown> | undefined {
  try {
    const settings: unknown = JSON.parse(
      readText(file).replace(COMMENTS, "$1").replace(LAST_COMMAS, "$1").trim() || "{}",
    );
    if (isRecord(settings)) return settings;
    throw new Error("it is not an object");
  } catch (error) {
    note(`is not loaded, so none of its deny rules holds: ${describeJsonError(error)}`, true);
    return undefined;
  }
}

function entriesIn(
  settings: Record<string, unknown>,
  { file, place, note }: { file: string; place: RulePlace; note: Note },
): Entry[] {
  const { permissions = {}, hooks } = settings;
  if (!isRecord(permissions)) note("has permissions that are not an object, so none of its rules holds", true);
  const lists = isRecord(permissions) ? permissions : {};
  const rules = Object.entries(LISTS).flatMap(([action, key]) =>
    [lists[action] ?? []].flat().flatMap((given): Entry[] => {
      const text = typeof given === "string" ? given : JSON.stringify(given);
      const { rules: value, remark } = translateRule(text, action !== "allow", place);
      if (remark) note(`has the ${action} rule ${oneLine(text, 100)}, which ${remark}`, action !== "allow");
      return value.length > 0
        ? [{ path: ["permissions", key], value, source: file, awaitsVariable: false, shown: `${action} ${text}` }]
        : [];
    }),
  );
  const commands = hooks
    ? readHooks(hooks, { name: file, place, skip: (why) => note(`has a hook that is not loaded: ${why}`) })
    : [];
  const ignored = IGNORED.filter((key) => key in settings || key in lists);
  if (ignored.length > 0) note(`has settings that are ignored: ${ignored.join(", ")}`);
  note(`gives ${counted(rules.length, "rule")} and ${counted(commands.length, "hook")}`);
  return [...rules, ...commands];
}
