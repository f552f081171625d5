// Opens a session and puts the headless surface on it.
import { joinOrOpen } from "../engine/index.ts";
import { type Command, isSlashCommand, misuse, ownCommandIn } from "../protocol/index.ts";
import { runHeadless } from "../surfaces/headless/index.ts";
import { type Invocation, interruption, openingOf } from "./opening.ts";
import { err, out, pipedInput, progress } from "./streams.ts";
import { tuneForFleet } from "./v8-flags.ts";

/** Piped input is data: it can be part of what an agent is told, but never a command or a line of shell. */
const TAKES_PIPED_INPUT = /^\/(bg\s*:|code\s+agent\b|agents\s+steer\s+\S)/i;

/** Returns the exit code. */
export async function headless(invocation: Invocation): Promise<number> {
  const { flags } = invocation;
  if (flags.resume === true) throw misuse("With -p, --resume needs an id. flotilla sessions lists them.");
  const reopens = Boolean(flags.continue || flags.resume);
  const words = openingOf(invocation, !reopens).prompt;
  const mayBeOwn = ownCommandIn(words) !== undefined;
  const isCommand = isSlashCommand(words);
  const piped = isCommand && !mayBeOwn && !TAKES_PIPED_INPUT.test(words) ? "" : await pipedInput();
  const { options, prompt } = openingOf(invocation, !reopens && !piped.trim());
  const text = [prompt, piped].filter((part) => part.trim()).join("\n\n");
  if (!text && !reopens)
    throw misuse("There is no prompt. Give one after -p or pipe it in, or add -c to finish interrupted work.");
  let command: Command = text ? { type: isCommand ? "input" : "message", text } : { type: "continue", retry: true };
  if (mayBeOwn) command = { type: "input", text: prompt, piped: piped.trim() && piped };

  const session = await joinOrOpen({ ...options, role: "script" }, "servers");
  tuneForFleet();
  const interrupted = interruption();
  interrupted.addEventListener("abort", () => session.close());
  try {
    const { json = false, strict = false } = flags;
    return await runHeadless(session, { command, json, strict, interrupted, out, err, progress });
  } finally {
    await session.close();
  }
}
