import type { Reply, SlashName } from "../../protocol/index.ts";
import type { Fleet } from "../fleet/index.ts";
import type { Rig } from "../session/index.ts";

export interface CommandContext {
  rig: Rig;
  fleet: Fleet;
}

/** It gets the arguments that the table names. */
export type Handler = (context: CommandContext, ...args: string[]) => string | Reply | Promise<string | Reply>;

export type Handlers<Name extends SlashName> = Record<Name, Handler>;
