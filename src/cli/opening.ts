// What the flags and words of a command line ask to be opened.
import { DEFAULT_KIND, type Flags, type OpenOptions, readFlags } from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";

export interface ChatFlags extends Flags {
  print?: boolean;
  json?: boolean;
  strict?: boolean;
  continue?: boolean;
  /** True when no id follows. */
  resume?: string | true;
  config?: string;
  cwd?: string;
}

export interface Invocation {
  flags: ChatFlags;
  words: readonly string[];
  asAgent: boolean;
}

export function optionsOf(flags: ChatFlags): OpenOptions {
  if (flags.continue && flags.resume !== undefined) throw misuse("Give either -c or --resume, not both.");
  return {
    cwd: flags.cwd,
    configFile: flags.config,
    choices: readFlags(flags),
    resume: flags.continue || flags.resume,
  };
}

/** With `needsPrompt`, a single word after `agent` is the prompt, and not the agent's name. */
export function openingOf(
  { flags, words, asAgent }: Invocation,
  needsPrompt: boolean,
): { options: OpenOptions; prompt: string } {
  const isNamed = asAgent && /^[\w-]+$/.test(words[0] ?? "") && (words.length > 1 || !needsPrompt);
  const agent = isNamed ? words[0] : asAgent ? DEFAULT_KIND : undefined;
  return {
    options: { ...optionsOf(flags), agent },
    prompt: words
      .slice(isNamed ? 1 : 0)
      .join(" ")
      .trim(),
  };
}

/** The message of its reason is the name of the signal. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  // A second signal finds no handler, and ends the process at once.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.once(signal, () => controller.abort(new DOMException(signal, "AbortError")));
  return controller.signal;
}
