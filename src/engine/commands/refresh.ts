import { isDeepStrictEqual } from "node:util";
import type { CommandContext } from "./context.ts";

/** Takes in the agents, skills and command files that have changed on disk. */
export function refreshFiles({ setup: { kinds, skills }, ledger }: CommandContext): void {
  const before = skills.commands;
  kinds.refresh();
  skills.refresh();
  const { commands } = skills;
  if (!isDeepStrictEqual(before, commands)) ledger.publish({ type: "commands_changed", commands });
}
