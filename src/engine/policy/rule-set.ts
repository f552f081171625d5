// Matches allow and deny rules against paths and commands.
import { posix } from "node:path";
import picomatch from "picomatch";
import { escapeParentheses, type ResolvedPath, readingsOf } from "../../util/index.ts";
import { isMcpName, toolPattern } from "./tool-names.ts";

/** A rule on either of these tools covers that kind of access by every tool. */
export const READING = "read_file";
export const WRITING = "edit_file";
/** A rule on this tool covers maps too. */
export const DELEGATING = "delegate_task";

/** No tool has this name. A rule on it covers the hosts that commands in the sandbox connect to. */
export const NETWORK = "network";

/** A permission rule: `tool`, or `tool(pattern)`. */
export interface Rule {
  tool: string;
  pattern?: string;
}

export function parseRule(text: string): Rule | undefined {
  const [, tool, pattern] = /^([\w*-]+)\s*(?:\((\s*\S.*)\))?$/s.exec(text.trim()) ?? [];
  if (!tool) return undefined;
  const name = tool.toLowerCase();
  return { tool: name, pattern: name === NETWORK ? pattern?.trim().toLowerCase() : pattern?.trim() };
}

export interface Folders {
  workspace: string;
  userHome: string;
}

/** `*` stands for any text, and a backslash makes the next character plain. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const pieces = [""];
  for (const [token, escaped] of pattern.matchAll(/\\([*\\])|./gs)) {
    if (token === "*") pieces.push("");
    else pieces[pieces.length - 1] += escaped ?? token;
  }
  // Not a regular expression, whose backtracking a long command could make very slow.
  const first = pieces.shift() ?? "";
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of pieces) if (at >= 0) at = text.includes(piece, at) ? text.indexOf(piece, at) + piece.length : -1;
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}

/** Whether a name in an agent's definition stands for the tool. Only those of MCP tools can stand for several. */
export const namesTool = (name: string, tool: string): boolean =>
  name === tool || (isMcpName(name) && matchesWildcard(toolPattern(name), tool.toLowerCase()));

const escapeGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");

export const ruleForCommand = (tool: string, text: string): string => `${tool}(${text.replace(/[*\\]/g, "\\$&")})`;

export const ruleForPath = (tool: string, { name, outside }: ResolvedPath): string =>
  `${tool}(${outside ? "" : "./"}${escapeGlob(name)})`;

/** A name with no folder before it, which matches at any depth. */
export const isBareName = (pattern: string): boolean => !/^(\.\.?|~)?(\/|$)|\/[^/]/.test(pattern);

/** A list of rules. Each look-up returns the text of the first that matches. */
export class RuleSet {
  readonly #rules: { text: string; tool: string; pattern?: string; matchesPath(path: string): boolean }[];
  readonly #denies: boolean;
  readonly #folders: Folders;

  constructor(kind: "allow" | "deny", texts: readonly string[], folders: Folders) {
    this.#denies = kind === "deny";
    this.#folders = folders;
    this.#rules = texts.flatMap((text) => {
      const rule = parseRule(text);
      if (!rule) return [];
      // A file's name may hold a line break.
      const flags = this.#denies ? "is" : "s";
      let matcher: picomatch.Matcher | undefined;
      const matchesPath = (path: string) => {
        matcher ??= picomatch(this.#globsOf(rule.pattern ?? "/**", folders), { dot: true, flags });
        return matcher(path);
      };
      return { ...rule, tool: toolPattern(rule.tool), text, matchesPath };
    });
  }

  hasRuleOn(tool: string): boolean {
    return this.#on([tool]).length > 0;
  }

  patternsOn(tool: string): string[] {
    return this.#on([tool]).flatMap(({ pattern }) => pattern ?? []);
  }

  /** The absolute globs of the rules on a kind of access. */
  globsOn(tool: string): string[] {
    return [...new Set(this.#on([tool]).flatMap(({ pattern }) => this.#globsOf(pattern ?? "/**", this.#folders)))];
  }

  /** A rule on the whole tool, or on its subject, such as a command or a kind of agent. */
  forSubject(tool: string, subject?: string): string | undefined {
    const matches = (pattern: string) =>
      subject !== undefined &&
      // An allowed `npm test *` needs no arguments.
      (matchesWildcard(pattern, subject) ||
        (!this.#denies && pattern.endsWith(" *") && matchesWildcard(pattern, `${subject} `)));
    return this.#on([tool]).find(({ pattern }) => pattern === undefined || matches(pattern))?.text;
  }

  forPath(tools: readonly string[], { real, written }: Pick<ResolvedPath, "real" | "written">): string | undefined {
    // A symlink neither hides a denied file nor lends its name to one that is not allowed.
    return this.#on(tools).find(({ matchesPath }) => matchesPath(real) || (this.#denies && matchesPath(written)))?.text;
  }

  #on(tools: readonly string[]) {
    return this.#rules.filter((rule) => tools.some((tool) => matchesWildcard(rule.tool, tool.toLowerCase())));
  }

  /** As in .gitignore, a bare name matches at any depth and a folder covers all that is in it. */
  #globsOf(pattern: string, { workspace, userHome }: Folders): string[] {
    const path = pattern.replace(/(.)\/+$/, "$1");
    let glob: string;
    if (/^~(\/|$)/.test(path)) glob = escapeGlob(userHome) + path.slice(1);
    else if (path.startsWith("/")) glob = path;
    else if (!isBareName(path)) glob = posix.join(escapeGlob(workspace), path);
    else glob = `${escapeGlob(workspace)}/**/${path}`;
    // Brackets may be part of a name, such as app/(admin)/[id]. A deny rule holds however they are read.
    const others = this.#denies ? [glob, escapeParentheses(glob), glob.replace(/(?<!\\)[()]/g, "\\$&")] : [];
    return [...new Set([...readingsOf(glob), ...others])].flatMap((each) => [each, `${each}/**`]);
  }
}
