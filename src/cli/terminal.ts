// Opens a session and puts the terminal on it, after whatever a first run has to ask.
import {
  homeOf,
  inputHistory,
  type OpenOptions,
  openSession,
  sessionMenu,
  workspaceOf,
} from "../engine/session/index.ts";
import { misuse, plainText } from "../protocol/index.ts";
import { type ChatEnd, type ChatOptions, Dialogs, runChat, Screen } from "../surfaces/terminal/index.ts";
import { type Invocation, interruption, openingOf } from "./opening.ts";
import { err } from "./streams.ts";
import { VERSION } from "./version.ts";

const CANCELLED: ChatEnd = { code: 130, farewell: [] };

/** Returns the exit code. */
export function terminal(invocation: Invocation): Promise<number> {
  if (invocation.flags.json) throw misuse("--json goes with -p.");
  const { options, prompt } = openingOf(invocation, false);
  return onScreen('Run it headless with -p, as in flotilla -p "explain this project".', async (screen) => {
    const dialogs = new Dialogs(screen);
    if (invocation.flags.resume === true) {
      const menu = sessionMenu(homeOf(options), workspaceOf(options));
      if (menu.options.length === 0) throw misuse("This folder has no earlier session. flotilla sessions lists all.");
      options.resume = await dialogs.choose(menu);
      if (!options.resume) return CANCELLED;
    }
    return chatOn(screen, options, { prompt });
  });
}

export async function chatOn(
  screen: Screen,
  options: OpenOptions,
  extras: Pick<ChatOptions, "prompt" | "warning">,
): Promise<ChatEnd> {
  const session = await openSession({ ...options, discardIfUnused: true });
  return runChat(screen, session, {
    ...extras,
    version: VERSION,
    history: inputHistory(homeOf(options), workspaceOf(options)),
    interrupted: interruption(),
    open: (resume) => openSession({ ...options, choices: undefined, agent: undefined, resume }),
  });
}

/** Returns the exit code, with the terminal put back whatever happened. `instead` is the way out when there is none. */
export async function onScreen(instead: string, work: (screen: Screen) => Promise<ChatEnd>): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb")
    throw misuse(`This needs an interactive terminal. ${instead}`);
  const screen = new Screen();
  const { code, farewell } = await work(screen).finally(() => screen.close());
  for (const line of farewell) err(plainText(line));
  return code;
}
