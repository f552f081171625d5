// Git's own options, which stand between `git` and its subcommand.

const TAKES_VALUE = /^(-C|-c|--(git-dir|work-tree|namespace|config-env|super-prefix|attr-source))$/;

export interface GitCall {
  /** Each with its value, if that is a word of its own. */
  options: [name: string, value?: string][];
  /** The subcommand and its arguments. */
  rest: string[];
}

/** Undefined if the words are not a call of git. */
export function gitCallOf([program, ...words]: readonly string[]): GitCall | undefined {
  if (program !== "git") return undefined;
  const options: GitCall["options"] = [];
  let at = 0;
  for (let name = words[at]; name?.startsWith("-"); name = words[++at])
    options.push(TAKES_VALUE.test(name) ? [name, words[++at]] : [name]);
  return { options, rest: words.slice(at) };
}

/** `git -C . push` as `git push`. Other commands stay as they are. */
export function withoutGitOptions(words: readonly string[]): string[] {
  const call = gitCallOf(words);
  return call?.rest.length ? ["git", ...call.rest] : [...words];
}
