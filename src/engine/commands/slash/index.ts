// A handler for every command in the table. The compiler sees to it that none is missing.

import {
  type Reply,
  SLASH_COMMANDS,
  type SlashCall,
  type SlashCommand,
  type SlashName,
  usageOf,
} from "../../../protocol/index.ts";
import { formatTable } from "../../../text/index.ts";
import type { CommandContext, Handler } from "../context.ts";
import { refreshFiles } from "../refresh.ts";
import { agentCommands } from "./agents.ts";
import { boardCommands } from "./board.ts";
import { changeCommands } from "./changes.ts";
import { conversationCommands } from "./conversation.ts";
import { mapCommands } from "./maps.ts";
import { overrideCommands } from "./overrides.ts";
import { reportCommands } from "./reports.ts";
import { rewindCommand } from "./rewind.ts";
import { sessionCommands } from "./sessions.ts";

const tableOf = (commands: readonly SlashCommand[]): string =>
  formatTable(commands.map((command) => [usageOf(command), command.does]));

const HANDLERS: Record<SlashName, Handler> = {
  ...agentCommands,
  ...boardCommands,
  ...changeCommands,
  ...rewindCommand,
  ...mapCommands,
  ...overrideCommands,
  ...conversationCommands,
  ...reportCommands,
  ...sessionCommands,
  help(services) {
    refreshFiles(services);
    const own = services.setup.skills.commands;
    return tableOf(SLASH_COMMANDS) + (own.length > 0 ? `\n\nYour skills and commands\n${tableOf(own)}` : "");
  },
};

export async function runSlash(services: CommandContext, { name, args }: SlashCall): Promise<Reply> {
  const reply = await HANDLERS[name](services, ...args);
  return typeof reply === "string" ? { text: reply } : reply;
}
