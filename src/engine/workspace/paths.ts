// Turns the paths that people and models write into real ones.
import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { globSync } from "tinyglobby";
import { refusal } from "../../protocol/index.ts";
import { attempt, escapeParentheses, isIn, type ResolvedPath, readingsOf } from "../../util/index.ts";

const MAX_LINKS = 40;
const MAX_MATCHES = 5000;
const LONGEST_PATH = 4096;

export class PathResolver {
  readonly root: string;
  readonly userHome: string;
  readonly #mirrored?: string;

  /** A path within `mirrored` stands for the same one within `root`, as a brief's paths do for an agent in a worktree. */
  constructor(root: string, userHome: string, mirrored?: string) {
    this.#mirrored = mirrored;
    this.root = root;
    this.userHome = userHome;
  }

  /** The path need not exist. */
  resolve(path: string, from: string = this.root): ResolvedPath {
    const absolute = this.#absolute(path, from);
    const real = absolute.length > LONGEST_PATH ? resolve(absolute) : realPath(absolute);
    return this.#describe(real, resolve(absolute), path);
  }

  /** The same, but a symlink at the end stands for itself. */
  entry(path: string): ResolvedPath {
    const written = resolve(this.#absolute(path, this.root));
    return this.#describe(join(realPath(dirname(written)), basename(written)), written, path);
  }

  /** One entry of a scope: its fixed part as a place, and the whole in its standard spelling. */
  scopeEntry(written: string): { base: ResolvedPath; entry: string } {
    // Brackets need no escape, and with one the same folder would have two spellings.
    const path = written.replace(/\\([()[\]])/g, "$1");
    const [, folder = path, glob] = /^((?:[^*?{/]*\/)*)([^/]*[*?{].*?)\/*$/.exec(path) ?? [];
    if (/(^|[/{,(|])\.\.($|[/},)|])/.test(escapeParentheses(glob ?? "")))
      throw refusal(`In ${path}, .. cannot follow a glob.`);
    const base = this.resolve(folder || ".");
    return { base, entry: glob ? join(base.name, glob) : base.name };
  }

  expand(glob: string, from: string): string[] | undefined {
    // Unless it is told otherwise, bash reads ** as *.
    const pattern = glob.replace(/^~(?=\/)/, () => this.userHome).replace(/\*{2,}/g, "*");
    if (pattern.length > LONGEST_PATH) return [];
    // Bash reads [id] as a set unless it was quoted, which is not known here.
    const readings = new Set([escapeParentheses(pattern), ...readingsOf(pattern)]);
    const found = [...readings].map((reading) => this.#matchesOf(reading, from));
    return found.every((matches) => matches !== undefined) ? [...new Set(found.flat())] : undefined;
  }

  #matchesOf(pattern: string, from: string): string[] | undefined {
    const { base } = picomatch.scan(pattern, { unescape: true });
    const { glob: rest } = picomatch.scan(pattern);
    if (!rest) return [];
    // The dots of [...slug] and (..)photo lead nowhere.
    if (rest.replace(/\[\.{3}|\\\(\.{2,3}/g, "").includes("..") || rest.split("/").length > 4) return undefined;
    const cwd = this.resolve(base || ".", from).real;
    const matches = globSync(rest, { cwd, onlyFiles: false, expandDirectories: false, absolute: true });
    return matches.length > MAX_MATCHES ? undefined : matches;
  }

  kindOf({ real }: ResolvedPath): "file" | "folder" | undefined {
    return attempt(() => (statSync(real).isDirectory() ? "folder" : "file"));
  }

  // Not path.resolve: after a symlink, `..` is the parent of its target.
  #absolute(path: string, from: string): string {
    const expanded = this.#expandHome(path);
    const whole = isAbsolute(expanded) ? expanded : `${from}/${path}`;
    return this.#isMirrored(whole) ? this.root + whole.slice(this.#mirrored?.length) : whole;
  }

  #expandHome(path: string): string {
    return path.replace(/^~(?=\/|$)/, () => this.userHome);
  }

  #isMirrored(path: string): boolean {
    const whole = this.#expandHome(path);
    return this.#mirrored !== undefined && isIn(this.#mirrored, whole) && !isIn(this.root, whole);
  }

  #describe(real: string, written: string, given: string): ResolvedPath {
    const name = relative(this.root, real) || ".";
    const outside = /^\.\.(\/|$)/.test(name);
    return {
      real,
      written,
      name: outside ? real : name,
      outside,
      ...(this.#isMirrored(given) && { isMirrored: true }),
    };
  }
}

/** To be called before anything that would make the folder again, and so put work where nobody looks for it. */
export function checkWorkspace(root: string): void {
  if (existsSync(root)) return;
  throw refusal(
    `The workspace ${root} is gone: it was renamed, moved or deleted. Nothing was done. The user can put it back to go on, or start a new session in its new place.`,
  );
}

/** Resolves as much as exists, dangling symlinks included. */
function realPath(path: string, links = { left: MAX_LINKS }): string {
  try {
    return realpathSync.native(path);
  } catch {
    const folder = realPath(dirname(path), links);
    const entry = join(folder, basename(path));
    const target = attempt(() => readlinkSync(entry));
    if (target === undefined || links.left-- <= 0) return entry;
    return realPath(isAbsolute(target) ? target : `${folder}/${target}`, links);
  }
}
