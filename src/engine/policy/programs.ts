// What is known about particular programs: which only read, and which throw work away.
import { gitCallOf, withoutGitOptions } from "./git-options.ts";
import { type Argument, everyCommandIn, type Part, parseScript, valuesOf } from "./shell.ts";

const NEVER = /(?!)/;

/** These open no file, so their arguments need not be known. */
const FILELESS = /^(echo|pwd|true|false|sleep|whoami|id|uname|nproc|basename|dirname|seq|tr|which|yes|exit)$/;

/** Programs that only read, each with the options that would make it write, run code or read files that it is not given. */
const READERS: ReadonlyMap<string, RegExp> = new Map(
  Object.entries({
    "[": /^-[vR]$/,
    cat: NEVER,
    cmp: NEVER,
    comm: NEVER,
    cut: NEVER,
    date: /^(-[^-]*s|--s|\d)/,
    df: NEVER,
    diff: NEVER,
    du: /^--f/,
    egrep: /^(-[^-]*R|--der)/,
    file: /^(-[^-]*[Cf]|--(co|f))/,
    find: /^-(exec|ok|delete|fprint|fls|files0|L$|follow)/,
    grep: /^(-[^-]*R|--der)/,
    head: NEVER,
    ls: NEVER,
    md5sum: /^(-[^-]*c|--c)/,
    nl: NEVER,
    printf: /^-v/,
    readlink: NEVER,
    realpath: NEVER,
    rg: /^(--(pre|hostname-bin|search-zip|follow)|-[^-]*[zL])/,
    sha256sum: /^(-[^-]*c|--c)/,
    sort: /^(-[^-]*[oT]|--(o|co|t|fi))/,
    stat: NEVER,
    tac: NEVER,
    tail: NEVER,
    test: /^-[vR]$/,
    tree: /^-[^-]*[oRl]/,
    wc: /^--f/,
  }),
);

const GIT_READERS =
  /^(status|log|diff|show|blame|grep|shortlog|describe|ls-files|ls-tree|rev-parse|rev-list|merge-base)$/;
const GIT_ESCAPES = /^(--(ou|ext|textc|op)|-[^-]*O)/;
const GIT_LISTINGS = /^(branch( (-a|-r|-vv?|--all|--list|--show-current))*|tag( -l| --list)?|remote( -v)?|stash list)$/;

/** The readers that an option makes write or run code. */
const ESCAPES_BY_OPTION = /^(\[|date|file|find|git|printf|rg|sed|sort|test|tree)$/;

/** A file may be named `--pre=sh`, and the shell hands that on like any option. */
export const mayBecomeOption = ({ kind, value }: Argument): boolean => kind === "glob" && /^[*?[]/.test(value);

export const opensNoFile = ({ words }: Part): boolean => FILELESS.test(words[0]?.value ?? "");

export function isReadOnly(part: Part): boolean {
  const [program = "", ...args] = valuesOf(part.words);
  if (part.assigns || part.words[0]?.kind !== "literal") return false;
  if (opensNoFile(part)) return true;
  if (part.words.some(({ kind, value }) => kind === "dynamic" || (kind === "glob" && /^-|[{(]/.test(value))))
    return false;
  if (ESCAPES_BY_OPTION.test(program) && part.words.some(mayBecomeOption)) return false;
  const hasGlob = part.words.some(({ kind }) => kind === "glob");
  switch (program) {
    case "git": {
      const words = args[0] === "--no-pager" ? args.slice(1) : args;
      if (GIT_LISTINGS.test(words.join(" "))) return true;
      return GIT_READERS.test(words[0] ?? "") && !words.some((word) => GIT_ESCAPES.test(word));
    }
    case "sed":
      return (
        args[0] === "-n" &&
        /^\d+(,(\d+|\$))?p$/.test(args[1] ?? "") &&
        !args.slice(2).some((arg) => arg.startsWith("-"))
      );
    case "uniq":
      // Its second file is the one that it writes.
      return !hasGlob && args.filter((arg) => !/^-./.test(arg) || arg === "--").length <= 1;
    case "cd":
      return args.length === 1 && !hasGlob && !args[0]?.startsWith("-");
    default: {
      const unsafe = READERS.get(program);
      return unsafe !== undefined && !args.some((arg) => unsafe.test(arg));
    }
  }
}

export function isReadOnlyCommand(command: string): boolean {
  const { parts, writes, obscure } = parseScript(command);
  return !obscure && writes.length === 0 && parts.every(isReadOnly);
}

/** Some part of it runs git without anyone being asked. */
export const hasReadOnlyGit = (command: string): boolean =>
  parseScript(command).parts.some((part) => part.words[0]?.value === "git" && isReadOnly(part));

/** Its arguments, less the delimiters and search patterns that are known to be no path. */
export function possiblePathsIn({ words: [program, ...args] }: Part): Argument[] {
  const delimiter = program?.value === "cut" ? "-d" : program?.value === "sort" ? "-t" : undefined;
  const isDelimiter = ({ value }: Argument, index: number) =>
    value.slice(0, -1) === delimiter || (value.length === 1 && args[index - 1]?.value === delimiter);
  if (delimiter) return args.filter((arg, index) => !isDelimiter(arg, index));
  if (!/^(e?grep|rg)$/.test(program?.value ?? "") || args.some(({ value }) => /^-([^-]*[ef]|-(reg|fi))/.test(value)))
    return args;
  const first = args.findIndex(({ value }) => !/^-[a-zA-Z]+$/.test(value));
  return args.filter(({ kind, value }, index) => index !== first || kind !== "literal" || value.startsWith("-"));
}

/** It prints the content of files that it does not name. */
export function readsWholeFolders({ words }: Part): boolean {
  const [program = "", ...args] = valuesOf(words);
  const has = (pattern: RegExp) => args.some((arg) => pattern.test(arg));
  if (program === "git") {
    const showsPatch = has(
      /^(-[^-]*[puULcmWv]|--(p(?!orcelain|retty)|un|cc|word|color-w|diff-m|func|binary|rem|dd|verb))/,
    );
    const onlyCounts = has(/^--(stat|shortstat|numstat|name-only|name-status)$/);
    return (
      has(/^(grep|--no-index)$/) ||
      (has(/^(diff|show|log|status)$/) && showsPatch) ||
      (has(/^(diff|show)$/) && !onlyCounts)
    );
  }
  return /^(rg|diff)$/.test(program) || (/^e?grep$/.test(program) && has(/^(-[^-]*[rd]|--(rec|dir))/));
}

export function discardsChanges(command: string): boolean {
  return everyCommandIn(parseScript(command)).some((words) => {
    const [subcommand, ...args] = gitCallOf(words)?.rest ?? [];
    const has = (pattern: RegExp) => args.some((arg) => pattern.test(arg));
    switch (subcommand) {
      case "stash":
        return !/^(list|show|pop|apply)$/.test(args[0] ?? "");
      case "reset":
        return has(/^--(har|mer|k)/);
      case "clean":
        return !has(/^(-[^-]*n|--dry-run)/);
      case "restore":
        return !has(/^(-S|--staged)$/) || has(/^(-[^-]*W|--w)/);
      case "checkout":
        // A branch cannot be told from a path by its spelling, so only making a branch is known to be safe.
        return !has(/^-[bB]$/) || has(/^(-[^-]*f|--f)/);
      case "switch":
        return has(/^(-[^-]*f|--(force$|di))/);
      default:
        return false;
    }
  });
}

/** Whether it would add to git's stash, or take from it. */
export const touchesStash = (command: string): boolean =>
  everyCommandIn(parseScript(command)).some((words) =>
    /^git stash($| (?!list\b|show\b))/.test(withoutGitOptions(words).join(" ")),
  );
