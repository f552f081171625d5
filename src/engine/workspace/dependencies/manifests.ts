// Tells whether a change to a file changes what must be installed.
import { isRecord, jsonIn } from "../../../util/index.ts";

export const LOCK_FILE: RegExp =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|go(\.work)?\.sum|pylock\.toml|(yarn|deno|uv|poetry|pdm|pixi|Pipfile|Cargo|Gemfile|composer|mix|pubspec)\.lock)$/;
const LIST =
  /(^|\/)((requirements|constraints)[^/]*\.(txt|in)|requirements\/[^/]+\.txt|patches\/[^/]+\.patch|go\.mod|Gemfile|Pipfile|environment\.ya?ml)$/;
const MANIFEST = /(^|\/)(package\.json|composer\.json|pyproject\.toml|Cargo\.toml|setup\.py|setup\.cfg)$/;
const ABOUT_DEPENDENCIES = /dependenc|require(?!s-python)|^(overrides|resolutions|workspaces)$|uv\.sources/i;

/** `versions` gives the file's text before and after, and is called only for a manifest. */
export function changesDependencies(path: string, versions: () => string[]): boolean {
  if (LOCK_FILE.test(path) || LIST.test(path)) return true;
  if (!MANIFEST.test(path)) return false;
  const [before, after] = versions().map(path.endsWith(".json") ? declaredInJson : declaredInSections);
  return before !== after;
}

function declaredInJson(text: string): string {
  const manifest = jsonIn(text);
  return JSON.stringify(
    Object.entries(isRecord(manifest) ? manifest : {}).filter(([key]) => ABOUT_DEPENDENCIES.test(key)),
  );
}

/** The lines under a heading or a key that is about dependencies. */
function declaredInSections(text: string): string {
  let [section, key] = ["", ""];
  const lines = text.split("\n").filter((line) => {
    const heading = /^\[+(.+?)\]/.exec(line)?.[1];
    if (heading) [section, key] = [heading, ""];
    else key = /^\s*([\w.-]+)\s*=(?!=)/.exec(line)?.[1] ?? key;
    return !/^\s*(#|$)/.test(line) && [section, key].some((name) => ABOUT_DEPENDENCIES.test(name));
  });
  return lines.join("").replace(/\s/g, "");
}
