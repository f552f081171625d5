// Who may run which command.

import { oneLine } from "../../text/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import { asAllowed, ruleForPart } from "./command-grants.ts";
import { gitCallOf, withoutGitOptions } from "./git-options.ts";
import { judgeChange, judgeRead } from "./path-rules.ts";
import {
  isReadOnly,
  isReadOnlyCommand,
  mayBecomeOption,
  opensNoFile,
  possiblePathsIn,
  readsWholeFolders,
} from "./programs.ts";
import type { Route } from "./routes.ts";
import { READING, WRITING } from "./rule-set.ts";
import { type Argument, everyCommandIn, type Part, parseScript, type Script, valuesOf } from "./shell.ts";
import { CONFINED, type Disk, deniedBy, type Objection, type Permissions, PLANNING } from "./verdict.ts";

const MAX_FOLDERS = 16;
const HARMLESS_DEVICE = /^(\w+=)?\/dev\/(null|zero|u?random|std(in|out|err))$/;
const SYSTEM_PROGRAM = /^(\/usr(\/local)?)?\/bin\/[\w+-][\w.+-]*$/;
const LAUNCHERS = /^(env|exec|nice|nohup|time|timeout|xargs)$/;
const NO_SCRIPT: Script = { parts: [], reads: [], writes: [], obscure: false };

/** Finds the paths that a script's words may stand for, from any folder that it may change to. */
class Locator {
  readonly #disk: Disk;
  readonly #folders: string[];
  /** Some word could not be followed. */
  unsure = false;

  constructor(disk: Disk, script: Script) {
    this.#disk = disk;
    this.#folders = [disk.root];
    for (const [program, ...args] of everyCommandIn(script)) {
      if (program !== "cd" && program !== "pushd") continue;
      const reached = this.#folders
        .map((from) => disk.resolve(args.at(-1) ?? "~", from))
        .filter((resolved) => disk.kindOf(resolved));
      if (this.#folders.length >= MAX_FOLDERS) this.unsure = true;
      else
        this.#folders.push(...new Set(reached.map(({ real }) => real).filter((real) => !this.#folders.includes(real))));
    }
  }

  /** Undefined if a `cd` on the way may fail, or passes a symlink, after which bash reads `..` in its own way. */
  #folderAt(route: Route): string | undefined {
    let folder = this.#disk.root;
    for (const step of route) {
      const resolved = this.#disk.resolve(step, folder);
      const canEnter = this.#disk.kindOf({
        ...resolved,
        real: step.startsWith("/") ? `${step}/.` : `${folder}/${step}/.`,
      });
      if (!canEnter || resolved.real !== resolved.written) return undefined;
      folder = resolved.real;
    }
    return folder;
  }

  pathsOf({ value, kind, route }: Argument): ResolvedPath[] {
    const folder = route && this.#folderAt(route);
    return (folder ? [folder] : this.#folders).flatMap((from) => {
      const matches = kind === "glob" ? this.#disk.expand(value, from) : [];
      if (!matches) this.unsure = true;
      return [value, ...(matches ?? [])].map((path) => this.#disk.resolve(path, from));
    });
  }
}

/** A word, and the values inside it: `--file=a`, `-fa`, `HEAD:a`. */
function spellingsOf(word: Argument): Argument[] {
  const attached = /^-\w/.test(word.value) ? [2, 3, 4].map((start) => word.value.slice(start)) : [];
  const values = new Set([word.value, ...word.value.split(/[=:]/).slice(1), ...attached]);
  return [...values].filter(Boolean).map((value) => ({ ...word, value }));
}

/** Anything that could be a path, also inside quoted code such as `python -c "open('.env')"`. */
function mentionsIn(command: string, script: Script): Argument[] {
  const words = [...script.parts.flatMap((part) => part.words), ...script.reads, ...script.writes];
  const texts = [command, ...everyCommandIn(script).flat()];
  const tokens = new Set(
    texts.flatMap((text) =>
      text.replace(/\$\{?(HOME|PWD)\}?/g, (_, name) => (name === "HOME" ? "~" : ".")).split(/[\s'"`(){},;=:<>|&@]+/),
    ),
  );
  const inner = [...tokens]
    .filter(Boolean)
    .map((value): Argument => ({ value, kind: /[*?[]/.test(value) ? "glob" : "literal" }));
  return [...words.flatMap(spellingsOf), ...inner];
}

export function judgeCommand(permissions: Permissions, tool: string, command: string): Objection[] {
  const { mode, planning, deny, disk } = permissions;
  if (permissions.isConfined) return [CONFINED];
  const script = parseScript(command);
  const locator = new Locator(disk, script);
  const texts = [
    command.trim(),
    ...script.parts.map(({ text }) => text),
    ...everyCommandIn(script).flatMap((words) => [words.join(" "), withoutGitOptions(words).join(" ")]),
  ];
  const named = deny.hasRuleOn(READING) ? mentionsIn(command, script).flatMap((word) => locator.pathsOf(word)) : [];
  const objections = [
    ...texts.flatMap((text) => deniedBy(deny.forSubject(tool, text))),
    ...named.flatMap((resolved) => deniedBy(deny.forPath([READING], resolved))),
    ...(planning && !isReadOnlyCommand(command) ? [PLANNING] : []),
    ...script.reads
      .flatMap((word) => locator.pathsOf(word))
      .flatMap((resolved) => judgeRead(permissions, READING, resolved)),
    ...script.writes
      .flatMap((word) => locator.pathsOf(word))
      .flatMap((resolved) => judgeChange(permissions, "", resolved)),
  ];
  if (mode === "all") return objections;
  if (permissions.sandboxed) return [...objections, ...judgeSandboxed(permissions, tool, command, script, locator)];

  objections.push(...script.parts.flatMap((part) => judgePart(permissions, tool, part, script, locator)));
  const redirectsBlindly = [...script.reads, ...script.writes].some(({ kind }) => kind === "dynamic");
  const allowsAll = permissions.allow.forSubject(tool, "") !== undefined;
  if ((script.obscure || redirectsBlindly || locator.unsure) && !allowsAll) {
    objections.push({ type: "ask", reason: "what the command does cannot be told from its text" });
  }
  return objections;
}

/** The sandbox takes care of what a program does. What is left is what it does not cover: reading, and rules on text. */
function judgeSandboxed(
  permissions: Permissions,
  tool: string,
  command: string,
  script: Script,
  locator: Locator,
): Objection[] {
  const { deny, disk, definitions } = permissions;
  const programs = new Set(
    script.parts.flatMap(({ words }) => {
      const [program = "", ...args] = valuesOf(words);
      return [program, LAUNCHERS.test(program) && args.find((arg) => SYSTEM_PROGRAM.test(arg))];
    }),
  );
  const words = script.parts.flatMap((part) =>
    opensNoFile(part) ? part.words.filter(({ kind }) => kind === "glob") : possiblePathsIn(part),
  );
  // In code, a lone slash divides or starts a comment.
  const inCode = words
    .flatMap(({ value, route }) => mentionsIn(value, NO_SCRIPT).map((mention) => ({ ...mention, route })))
    .filter(({ value }) => /\w/.test(value));
  const visible = [...words, ...words.flatMap(spellingsOf).filter(({ value }) => /\w/.test(value)), ...inCode]
    .filter(({ value }) => !programs.has(value) && !HARMLESS_DEVICE.test(value))
    .flatMap((word) => locator.pathsOf(word))
    .filter((resolved) => disk.kindOf(resolved));

  const isObscure = script.obscure || script.parts.some(({ words }) => words[0] && words[0].kind !== "literal");
  const isDeniedAndAbsent = (resolved: ResolvedPath) => deny.forPath([WRITING], resolved) && !disk.kindOf(resolved);
  const mayEvadeRule =
    (isObscure && deny.hasRuleOn(tool)) ||
    (deny.hasRuleOn(WRITING) &&
      mentionsIn(command, script).some((word) => locator.pathsOf(word).some(isDeniedAndAbsent))) ||
    definitions.some(({ restrictions = [] }) =>
      restrictions.some((each) => each.action !== "allow" && /_file$/.test(each.tool)),
    );
  return [
    ...visible.flatMap((resolved) => judgeRead(permissions, READING, resolved)),
    ...(mayEvadeRule ? [{ type: "ask" as const, reason: "the sandbox cannot hold it to every rule" }] : []),
    ...(script.parts.some(cleansIgnored)
      ? [{ type: "ask" as const, reason: "it deletes ignored files for good" }]
      : []),
  ];
}

/** No snapshot holds an ignored file, such as `.env`. */
function cleansIgnored({ words }: Part): boolean {
  const [subcommand, ...args] = gitCallOf(valuesOf(words))?.rest ?? [];
  const has = (option: RegExp) => args.some((arg) => option.test(arg));
  return subcommand === "clean" && has(/^-\w*x/i) && !has(/^(-\w*n|--dry-run)/);
}

function judgePart(permissions: Permissions, tool: string, part: Part, script: Script, locator: Locator): Objection[] {
  const { mode, allow, deny, disk } = permissions;
  const text = asAllowed(part, (word) => locator.pathsOf(word).every(({ outside }) => !outside));
  if (allow.forSubject(tool, part.text) || allow.forSubject(tool, text)) return [];
  const ask = (reason: string): Objection[] => [{ type: "ask", reason, grant: ruleForPart(tool, part, text) }];
  if (mode === "ask") return ask("the permission mode is ask");
  const loose = part.words.filter(mayBecomeOption);
  const matchesOption = loose.flatMap((word) => locator.pathsOf(word)).some(({ written }) => /\/-[^/]*$/.test(written));
  if (!isReadOnly(part) || matchesOption) {
    const hint = loose.length > 0 ? " (a glob may match a file named like an option, unless it starts with ./)" : "";
    return ask(`"${oneLine(part.text, 60)}" is not known to be read-only${hint}`);
  }
  const runs = (program: string) => (each: Part) => each.words[0]?.value === program;
  if (permissions.hasSandbox && runs("git")(part) && script.parts.some(runs("cd"))) {
    return ask("git runs what a repository's settings name, and a sandboxed command may have made that repository");
  }
  if (script.writes.length > 0) return ask("it writes to a file");
  if (opensNoFile(part) && !part.words.some(({ kind }) => kind === "glob")) return [];

  // Other arguments may look like a path, so only what exists counts.
  const words = possiblePathsIn(part).flatMap(spellingsOf);
  const paths = words
    .flatMap((word) => locator.pathsOf(word))
    .filter((resolved) => resolved.real !== "/dev/null" && disk.kindOf(resolved));
  const onlyFiles = paths.length > 0 && paths.every((resolved) => disk.kindOf(resolved) === "file");
  if (deny.hasRuleOn(READING) && readsWholeFolders(part) && !onlyFiles) {
    return ask("it reads whole folders, which may hold denied files (search_files leaves those out)");
  }
  return paths.flatMap((resolved) => judgeRead(permissions, READING, resolved));
}

/** Every path that a word of the command could stand for. */
export function pathsNamedIn(disk: Disk, command: string): ResolvedPath[] {
  const script = parseScript(command);
  const locator = new Locator(disk, script);
  return mentionsIn(command, script).flatMap((word) => locator.pathsOf(word));
}

/** The files that a command visibly writes to, by redirection. */
export function redirectTargets(disk: Disk, command: string): ResolvedPath[] {
  const { parts, writes } = parseScript(command);
  if (parts.some(({ words }) => /^(cd|pushd)$/.test(words[0]?.value ?? ""))) return [];
  return writes.filter(({ kind }) => kind === "literal").map(({ value }) => disk.resolve(value));
}
