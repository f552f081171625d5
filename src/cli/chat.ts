// Opens a session and puts a surface on it.
import { DEFAULT_KIND, type Flags, openSession, readFlags } from "../engine/session/index.ts";
import { misuse } from "../protocol/index.ts";
import { runHeadless } from "../surfaces/headless/index.ts";
import { err, out, pipedInput } from "./streams.ts";

export interface ChatFlags extends Flags {
  print?: boolean;
  json?: boolean;
  continue?: boolean;
  resume?: string;
  config?: string;
  cwd?: string;
}

/** Returns the exit code. */
export async function chat(flags: ChatFlags, words: readonly string[], asAgent: boolean): Promise<number> {
  if (!flags.print)
    throw misuse('Give the prompt with -p, as in flotilla -p "explain this project". flotilla --help has the rest.');
  if (flags.continue && flags.resume !== undefined) throw misuse("Give either -c or --resume, not both.");
  const choices = readFlags(flags);
  const resume = flags.continue || flags.resume;
  const piped = await pipedInput();
  // In `flotilla agent explore -p "…"` the first word is the name; in `flotilla agent -p "…"` there is none.
  const isNamed = asAgent && /^[\w-]+$/.test(words[0] ?? "") && (words.length > 1 || Boolean(piped.trim() || resume));
  const agent = isNamed ? words[0] : asAgent ? DEFAULT_KIND : undefined;
  const prompt =
    [words.slice(isNamed ? 1 : 0).join(" "), piped].filter((part) => part.trim()).join("\n\n") || undefined;
  if (!prompt && !resume)
    throw misuse("There is no prompt. Give one after -p or pipe it in, or add -c to finish interrupted work.");

  const session = await openSession({ cwd: flags.cwd, configFile: flags.config, choices, agent, resume });
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // A second signal finds no handler, and ends the process at once.
    process.once(signal, () => {
      interruption.abort();
      void session.close();
    });
  }
  try {
    return await runHeadless(session, {
      prompt,
      json: flags.json ?? false,
      interrupted: interruption.signal,
      out,
      err,
    });
  } finally {
    await session.close();
  }
}
