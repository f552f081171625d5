// Which commands run in the OS sandbox, and what they can touch there.
import { posix } from "node:path";
import { agentOf, type FleetState, runOf } from "../../protocol/index.ts";
import { isIn, type ResolvedPath } from "../../util/index.ts";
import { holdersAgainst, scopesOf } from "./claims.ts";
import { pathsNamedIn, redirectTargets } from "./command-rules.ts";
import type { HostGate } from "./host-rules.ts";
import { PROTECTED } from "./path-rules.ts";
import { READING, WRITING } from "./rule-set.ts";
import { covers, fixedPartOf, overlap } from "./scopes.ts";
import type { Disk, Permissions } from "./verdict.ts";

/** What a command can touch in the OS sandbox, by absolute paths. What is not named can be read and not written. */
export interface SandboxPolicy {
  root: string;
  writable: string[];
  /** These win over `writable`. */
  readOnly: string[];
  hidden: string[];
  /** These win over a hidden folder above them. */
  readable: string[];
  /** The globs of the `deny` and `ask` rules, since nothing in the sandbox asks. */
  denied: { reading: string[]; writing: string[] };
  /** The entries of other agents' claims that keep it from writing. */
  claimed: string[];
  /** Without it, the command reaches no host. */
  hosts?: HostGate;
}

/** The scopes that bind an agent, and the entries of the claims that keep it out. */
export interface Bounds {
  scopes: readonly string[][];
  claimed: readonly string[];
}

const MAX_CLOSED_MATCHES = 200;

/** Below the user's home. */
const USUAL_SECRETS = [
  ...[".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".netrc", ".git-credentials", ".pgpass"],
  ...[".aws", ".azure", ".kube", ".docker", ".vault-token", ".terraform.d", ".config/gcloud", ".config/rclone"],
  ...[".config/temporalio", "Library/Application Support/temporalio"],
  ...[".config/gh", ".config/git/credentials", ".npmrc", ".pypirc", ".cargo/credentials.toml", ".gem/credentials"],
  ...[".flotilla", ".claude", ".claude.json", ".codex", ".gemini", ".cache/huggingface/token"],
  ...[".bash_history", ".zsh_history", ".mozilla", ".config/google-chrome", ".config/chromium"],
];

export function boundsOf(state: FleetState, id: string): Bounds {
  const others = holdersAgainst(state, agentOf(state, id));
  return { scopes: scopesOf(state, id), claimed: others.flatMap((holder) => runOf(holder).paths ?? []) };
}

export function sandboxPolicyOf(
  { disk, deny, ask, home, outputFolder, worktreeFolders = [], hookScripts = [], skillFolders }: Permissions,
  bounds: Bounds,
  command: string,
): SandboxPolicy {
  const closedTo = (access: string) => [...deny.globsOn(access), ...(ask?.globsOn(access) ?? [])];
  const writable = writableWithin(disk, bounds.scopes);
  const inTheWay = bounds.claimed.filter((entry) => overlap([entry], writable));
  const absent = inTheWay.length > 0 ? pathsNamedIn(disk, command).filter((path) => !disk.kindOf(path)) : [];
  const secrets = USUAL_SECRETS.map((name) => disk.resolve(`~/${name}`).real);
  return {
    root: disk.root,
    writable: writable.map((name) => posix.join(disk.root, name)),
    readOnly: [
      ...inTheWay.flatMap((entry) => closedBy(disk, entry, absent)),
      ...hookScripts
        .map((name) => disk.resolve(name))
        .flatMap((path) => (!path.outside && disk.kindOf(path) ? path.real : [])),
    ],
    claimed: inTheWay,
    hidden: [...new Set([home, ...secrets])],
    readable: [
      disk.root,
      outputFolder,
      ...worktreeFolders,
      ...(skillFolders?.() ?? []).filter((folder) => !isIn(disk.root, folder)),
    ],
    denied: { reading: closedTo(READING), writing: closedTo(WRITING) },
  };
}

/** The sandbox takes no globs, so a scope yields the files and folders that lie wholly inside it. Some may be missing. */
function writableWithin(disk: Disk, scopes: Bounds["scopes"]): string[] {
  const candidates = [".", ...scopes.flat()].flatMap((entry) => {
    const path = entry.replace(/(^|\/)\*\*(\/\*)?$/, "") || ".";
    return [path, ...(fixedPartOf(path) === path ? [] : (disk.expand(path, disk.root) ?? []))];
  });
  const isWhollyIn = (scope: readonly string[], name: string) =>
    covers(scope, name) || [`${name}/**`, `${name}/**/*`].some((all) => scope.includes(posix.normalize(all)));
  const names = candidates
    .map((path) => disk.resolve(path))
    .filter((resolved) => !resolved.outside && !PROTECTED.test(resolved.name))
    .filter((resolved) => disk.kindOf(resolved) || fixedPartOf(resolved.name) === resolved.name)
    .map(({ name }) => name);
  return [...new Set(names)].filter((name) => scopes.every((scope) => isWhollyIn(scope, name)));
}

/**
 * What a claim makes read-only. A file that is yet to be made can be kept safe only by closing the folder above it,
 * which stops all other work there. So that is done only to a command that names such a file.
 */
function closedBy(disk: Disk, entry: string, absent: readonly ResolvedPath[]): string[] {
  const literal = disk.resolve(entry);
  if (disk.kindOf(literal)) return [literal.real];
  const glob = entry.replace(/\/\*\*(\/\*)?$/, "");
  const matches = glob.includes("**")
    ? undefined
    : [glob, ...(disk.expand(glob, disk.root) ?? [enclosing(disk, entry)])];
  if (!matches || matches.length > MAX_CLOSED_MATCHES) return [enclosing(disk, entry)];
  const present = matches.map((path) => disk.resolve(path)).filter((path) => disk.kindOf(path));
  const named = absent.filter(({ name }) => covers([entry], name)).map(({ real }) => enclosing(disk, real));
  return [...new Set([...present.map(({ real }) => real), ...named])];
}

/** The nearest thing at or above it that exists. */
function enclosing(disk: Disk, entry: string): string {
  let resolved = disk.resolve(entry);
  if (!disk.kindOf(resolved)) resolved = disk.resolve(fixedPartOf(entry) || ".");
  while (!disk.kindOf(resolved) && resolved.real !== "/") resolved = disk.resolve(posix.dirname(resolved.real));
  return resolved.real;
}

/** It redirects to a file that the sandbox would not let it write, so trying it there is of no use. */
export function isBoundToFail({ writable, readOnly }: SandboxPolicy, disk: Disk, command: string): boolean {
  const holds = (folders: readonly string[], path: string) => folders.some((folder) => isIn(folder, path));
  return redirectTargets(disk, command).some(({ real }) => !holds(writable, real) || holds(readOnly, real));
}
