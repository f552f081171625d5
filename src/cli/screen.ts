// Opens the full-screen terminal for a command, and restores it afterwards.
import { misuse } from "../protocol/index.ts";
import { type ChatEnd, Screen } from "../surfaces/terminal/index.ts";
import { plainText } from "../text/index.ts";
import { err } from "./streams.ts";

/** How the user starts Flotilla. In a fresh clone it is not on the PATH. */
export const COMMAND: string =
  process.env.npm_lifecycle_event === "start" && process.env.npm_package_name === "flotilla-agents"
    ? "npm start -s --"
    : "flotilla";

export const CANCELLED: ChatEnd = { code: 130, exitMessage: [] };

/** Returns the exit code, with the terminal put back whatever happened. `instead` is the way out when there is none. */
export async function withScreen(instead: string, work: (screen: Screen) => Promise<ChatEnd>): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb")
    throw misuse(`This needs an interactive terminal. ${instead}`);
  const screen = new Screen();
  const { code, exitMessage } = await work(screen).finally(() => screen.close());
  for (const line of exitMessage) err(plainText(line));
  return code;
}
