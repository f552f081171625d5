// Turns paths into the parent's checkout into paths into a worktree.
import { realpathSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { type FleetState, lineageOf, type Move, type Worktree } from "../../../protocol/index.ts";
import { attempt, isIn } from "../../../util/index.ts";

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const asUrl = (path: string): string => pathToFileURL(path).href;

export class Relocation {
  readonly #moves: readonly Move[];
  readonly #paths: RegExp;
  readonly #realPaths = new Map<string, string | undefined>();

  constructor(moves: readonly Move[]) {
    this.#moves = moves;
    // Known folders are tried first, since their names may have spaces.
    const known = moves.flatMap(({ from, to }) => [to, from, asUrl(from)].map(escaped)).join("|");
    this.#paths = new RegExp(`(?<=^|[^\\w.~/-]|\\B-[A-Za-z]|://)(?:${known}|/(?!/))[^\\s"'\`:;,=()<>|&]*`, "g");
  }

  /** Undefined unless the absolute path passes through a folder that has moved, by whatever spelling. */
  ofPath(path: string): string | undefined {
    // A worktree may itself lie within the checkout.
    if (this.#moves.some(({ to }) => isIn(to, path))) return undefined;
    const prefixes: string[] = [];
    for (let prefix = path; prefix !== dirname(prefix); prefix = dirname(prefix)) prefixes.unshift(prefix);
    // The first move wins, since a checkout may lie within a virtual environment.
    for (const { from, to } of this.#moves)
      for (const prefix of prefixes) {
        const real = this.#realPathOf(prefix);
        if (!real) break;
        if (isIn(from, real)) return to + real.slice(from.length) + path.slice(prefix.length);
      }
    return undefined;
  }

  /** Absolute paths and file URLs that stand in a script, a list or an option. */
  inText(text: string): string {
    return text.replace(this.#paths, (path) => {
      const move = this.#moves.find(({ from }) => isIn(asUrl(from), path));
      if (move) return asUrl(move.to) + path.slice(asUrl(move.from).length);
      return (path.startsWith("/") && this.ofPath(path)) || path;
    });
  }

  /** Where the paths of a text that have moved are now. */
  targetsIn(text: string): string[] {
    return (text.match(this.#paths) ?? []).flatMap((path) => (path.startsWith("/") && this.ofPath(path)) || []);
  }

  #realPathOf(path: string): string | undefined {
    if (!this.#realPaths.has(path)) this.#realPaths.set(path, realPathIfAny(path));
    return this.#realPaths.get(path);
  }
}

export const realPathIfAny = (path: string): string | undefined => attempt(() => realpathSync.native(path));

/** The worktree that an agent works in comes last, after those that it was made from. */
export const worktreesOf = (state: FleetState, agent: string): Worktree[] =>
  lineageOf(state, agent)
    .flatMap(({ worktree }) => worktree ?? [])
    .reverse();

/** The environment of a command in the last of these worktrees. */
export function environmentIn(worktrees: readonly Worktree[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return worktrees.reduce((outer, { dependencies }) => {
    if (!dependencies) return outer;
    const { moves, pythonPath, cargoTarget } = dependencies;
    const relocation = new Relocation(moves);
    const inner = Object.fromEntries(
      Object.entries(outer).map(([name, value]) => [name, name === "HOME" ? value : value && relocation.inText(value)]),
    );
    if (pythonPath) inner.PYTHONPATH = [inner.PYTHONPATH || [], pythonPath].flat().join(delimiter);
    if (cargoTarget) inner.CARGO_TARGET_DIR = cargoTarget;
    return inner;
  }, env);
}
