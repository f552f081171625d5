// What the handler of a command works with.

import type { Reply, SlashName } from "../../protocol/index.ts";
import type { Fleet, SessionServices } from "../fleet/index.ts";

export interface CommandContext extends SessionServices {
  readonly fleet: Fleet;
}

/** A slash command's handler gets the arguments that the table in `protocol/slash` names. */
export type Handler = (context: CommandContext, ...args: string[]) => string | Reply | Promise<string | Reply>;

export type Handlers<Name extends SlashName> = Record<Name, Handler>;
