// Opens a session and puts the terminal on it, after whatever a first run has to ask.

import {
  homeOf,
  inputHistory,
  joinOrOpen,
  NoModelError,
  type OpenOptions,
  reopening,
  reviewTrust,
  sessionMenu,
  workspaceOf,
} from "../engine/index.ts";
import { type Connection, misuse } from "../protocol/index.ts";
import { type ChatEnd, type ChatOptions, Dialogs, runChat, type Screen } from "../surfaces/terminal/index.ts";
import { counted, oneLine } from "../text/index.ts";
import { type Invocation, interruption, openingOf } from "./opening.ts";
import { CANCELLED, COMMAND, withScreen } from "./screen.ts";
import { VERSION } from "./version.ts";

/** Returns the exit code. */
export function terminal(invocation: Invocation): Promise<number> {
  if (invocation.flags.json) throw misuse("--json goes with -p.");
  if (invocation.flags.strict) throw misuse("--strict goes with -p.");
  const { options, prompt } = openingOf(invocation, false);
  return withScreen('Run it headless with -p, as in flotilla -p "explain this project".', async (screen) => {
    const dialogs = new Dialogs(screen);
    if (invocation.flags.resume === true) {
      const menu = sessionMenu(homeOf(options), workspaceOf(options));
      if (menu.options.length === 0) throw misuse("This folder has no earlier session. flotilla sessions lists all.");
      options.resume = await dialogs.choose(menu);
      if (!options.resume) return CANCELLED;
    }
    if (!(await askForTrust(dialogs, options))) return CANCELLED;
    try {
      return await openAndChat(screen, options, { prompt });
    } catch (error) {
      if (!(error instanceof NoModelError)) throw error;
    }
    const { chooseModel, NOTHING_SAVED } = await import("./setup/index.ts");
    dialogs.say("Welcome to Flotilla. It needs a model to work with.");
    dialogs.say(`For a tour that needs none, press Esc and run ${COMMAND} demo.\n`);
    if (!(await chooseModel(dialogs, options))) return NOTHING_SAVED;
    dialogs.say("");
    return openAndChat(screen, options, { prompt });
  });
}

/** Returns the exit code. */
export const attach = (id: string): Promise<number> =>
  withScreen(`flotilla export ${id} prints the session.`, (screen) =>
    openAndChat(screen, { resume: id }, { joins: true }),
  );

export async function openAndChat(
  screen: Screen,
  options: OpenOptions,
  { joins, ...extras }: Pick<ChatOptions, "prompt" | "warning"> & { joins?: boolean },
): Promise<ChatEnd> {
  const session = await joinOrOpen({ ...options, discardIfUnused: true }, joins ? "anyone" : "servers");
  return chatWith(screen, session, options, extras);
}

export function chatWith(
  screen: Screen,
  session: Connection,
  options: OpenOptions,
  { leaving, ...extras }: Pick<ChatOptions, "prompt" | "warning"> & { leaving?: AbortSignal },
): Promise<ChatEnd> {
  return runChat(screen, session, {
    ...extras,
    version: VERSION,
    history: inputHistory(homeOf(options), workspaceOf(options)),
    interrupted: AbortSignal.any([interruption(), leaving ?? []].flat()),
    open: (resume) => joinOrOpen(reopening(options, resume), "anyone"),
  });
}

/** False if the user leaves instead of answering. */
async function askForTrust(dialogs: Dialogs, options: OpenOptions): Promise<boolean> {
  const review = reviewTrust(options);
  if (review?.status !== "undecided") return true;
  const { folder, settings } = review;
  dialogs.say(`${oneLine(folder, 1000)} has settings that need your trust:`, "warning");
  dialogs.say("");
  dialogs.list(settings.map(({ text, isNew }) => (isNew ? `(new) ${text}` : text)));
  dialogs.say(
    "\nThose that name no file come from its .flotilla/config.yaml or .mcp.json. Settings can run commands unasked, or send your keys and code elsewhere.",
  );
  const answer = await dialogs.choose({
    title: `Trust ${settings.length === 1 ? "this setting" : `these ${counted(settings.length, "setting")}`}?`,
    // An Enter typed ahead picks the first option, so that one must decide nothing.
    options: [
      { value: "later", label: "Not now", detail: "ignore, and ask next time" },
      { value: "yes", label: "Yes", detail: "ask again after a change" },
      { value: "no", label: "No", detail: "ignore, and stop asking" },
    ],
  });
  if (answer === "no") review.decline();
  if (answer === "yes") {
    review.trust();
    dialogs.say("Trusted.", "good");
  }
  if (answer) dialogs.say("");
  return answer !== undefined;
}
