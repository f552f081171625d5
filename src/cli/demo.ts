// `flotilla demo`: the terminal chat on a sample project, with a scripted model.

import { prepareDemo } from "../demo/index.ts";
import { COMMAND, withScreen } from "./screen.ts";
import { openAndChat } from "./terminal.ts";

const NOTICE =
  "The model in this demo is scripted. The engine and the tools are real, and work on a sample project in a temporary folder.";
const EXIT_MESSAGE = `The demo's folder is removed. ${COMMAND} setup connects a real model.`;

/** Returns the exit code. */
export function demo(): Promise<number> {
  return withScreen("Run flotilla demo in one, with no pipe or redirection.", async (screen) => {
    const { options, prompt, remove } = prepareDemo();
    // At the exit, so that a crash cleans up too.
    process.once("exit", remove);
    const { code, exitMessage } = await openAndChat(screen, options, { prompt, warning: NOTICE });
    // The chat's own exit message would offer to go on with a session that is gone.
    return { code, exitMessage: code === 1 ? exitMessage.slice(0, 1) : [EXIT_MESSAGE] };
  });
}
