// Keeps the commands of an agent in a worktree away from its parent's checkout, as far as their text tells.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { type Agent, type Move, refusal, rootOf } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { isIn } from "../../util/index.ts";
import { foldersUpFrom, isRepositoryTop } from "../os/index.ts";
import { everyCommandIn, type Objection, parseScript } from "../policy/index.ts";
import { PathResolver, Relocation, worktreesOf } from "../workspace/index.ts";
import type { SessionServices } from "./services.ts";

const MAX_FOLDERS = 16;
const LONGEST_PATH = 4096;
const SEPARATORS = /[\s'"`(){},;=:<>|&@]+/;

export function guardCheckout({ ledger, workspaces }: SessionServices, self: string, command: string): Objection[] {
  const worktrees = worktreesOf(ledger.state, self);
  const own = worktrees.at(-1);
  if (!own) return [];
  const moves = worktrees.flatMap(
    ({ root, dependencies }) => dependencies?.moves ?? { from: ledger.state.cwd, to: root },
  );
  const disk = new PathResolver(own.root, workspaces.pathsOf().userHome);
  const isOpen = (path: string) => [own.path, ledger.outputFolder].some((folder) => isIn(folder, path));
  const found = firstMoved(possiblePathsIn(command, disk, workspaces.commandEnvOf(self)), moves, isOpen);
  if (!found) return [];
  const instead = isIn(own.path, found.moved)
    ? `, such as ${oneLine(relative(own.root, found.moved) || ".", 200)}`
    : "";
  return [
    {
      type: "deny",
      reason: `The command has not run: ${oneLine(found.path, 200)} is your parent's, and you work in a worktree.`,
      advice: `Commands start in the worktree, so use paths relative to it${instead}.`,
    },
  ];
}

/** Throws at a check that would test the parent's files, before an agent has worked for it. */
export function vetIsolatedCheck({ ledger, workspaces }: SessionServices, parent: Agent, command: string): void {
  const root = rootOf(ledger.state, parent.id);
  const { userHome } = workspaces.pathsOf();
  const top = foldersUpFrom(root).find(isRepositoryTop) ?? root;
  const move = { from: isIn(top, userHome) ? root : top, to: join(ledger.folder, "worktrees", "new") };
  const env = Object.entries(workspaces.commandEnvOf(parent.id)).filter(([name]) => name === "HOME");
  const disk = new PathResolver(join(move.to, relative(move.from, root)), userHome);
  const found = firstMoved(possiblePathsIn(command, disk, Object.fromEntries(env)), [move], (path) =>
    isIn(move.to, path),
  );
  if (found)
    throw refusal(
      `The check names ${oneLine(found.path, 200)}, so it would not test the agent's worktree. It starts there: use relative paths.`,
    );
}

function firstMoved(
  paths: string[],
  moves: Move[],
  isOpen: (path: string) => boolean,
): { path: string; moved: string } | undefined {
  const relocations = moves.map((move) => new Relocation([move]));
  for (const path of paths.filter((each) => !isOpen(each)))
    for (const relocation of relocations) {
      const moved = relocation.ofPath(path);
      if (moved) return { path, moved };
    }
  return undefined;
}

/** Every path that a word of the command could stand for, from any folder that it may change to. */
function possiblePathsIn(command: string, disk: PathResolver, env: NodeJS.ProcessEnv): string[] {
  const script = parseScript(command);
  const variables = new Map(Object.entries({ ...env, PWD: disk.root }));
  const expand = (text: string) =>
    text.replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, braced, bare) => variables.get(braced ?? bare) ?? whole);
  for (const [, name = "", value = ""] of command.matchAll(/\b(\w+)=("[^"]*"|[^\s;&|]+)/g))
    variables.set(name, expand(value.replace(/["']/g, "")));

  const commands = everyCommandIn(script).map((words) => words.map(expand));
  const folders = new Set([disk.root]);
  for (const [program, ...args] of commands) {
    const changes = program === "cd" || program === "pushd";
    for (const target of changes ? [args.at(-1) ?? "~"] : args.filter((_, index) => args[index - 1] === "-C"))
      for (const from of [...folders]) if (folders.size < MAX_FOLDERS) folders.add(disk.resolve(target, from).real);
  }
  const words = [...script.parts.flatMap((part) => part.words), ...script.reads, ...script.writes];
  const globs = new Set(words.filter(({ kind }) => kind === "glob").map(({ value }) => expand(value)));
  const texts = [...commands.flat(), ...words.map(({ value }) => expand(value))];
  const assigned = [...variables].flatMap(([name, value]) => (value && value !== env[name] ? value : []));
  const names = new Set(
    [...texts, ...assigned, expand(command)].flatMap((text) => [
      text,
      text.replace(/^-[\w-]+=|^-\w/, ""),
      ...text.split(SEPARATORS),
    ]),
  );
  // A plain name in the worktree leads nowhere else, and a long script has thousands.
  const isPlain = (name: string, from: string) =>
    from === disk.root && !/\/|^~|^\.\.$/.test(name) && !existsSync(join(from, name));
  return [...folders].flatMap((from) =>
    [...names]
      .filter((name) => name && name.length <= LONGEST_PATH && !name.includes("\0") && !isPlain(name, from))
      .flatMap((name) => [name, ...((globs.has(name) && disk.expand(name, from)) || [])])
      .flatMap((name) => {
        const { written, real } = disk.resolve(name, from);
        return [written, real];
      }),
  );
}
