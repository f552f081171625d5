// Tells commands from messages.
import { isSlashCommand, ownCommandIn, parseSlash, type View } from "../../../../protocol/index.ts";
import { attempt } from "../../../../util/index.ts";

/** The name of a user's own command need not look like one, as `/2fa` does not. The session decides. */
export const mayBeCommand = (text: string): boolean => isSlashCommand(text) || ownCommandIn(text) !== undefined;

/** False for a mistyped one, which cannot have run. */
export function isKnownCommand({ commands = [] }: View, text: string): boolean {
  const own = ownCommandIn(text)?.name;
  return commands.some(({ name }) => name === own) || attempt(() => parseSlash(text)) !== undefined;
}
