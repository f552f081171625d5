// Slash commands in an editor: its list of them, and their replies.
import type { AvailableCommand } from "@agentclientprotocol/sdk";
import {
  ownCommandIn,
  parseSlash,
  type Reply,
  SLASH_COMMANDS,
  type SlashCommand,
  type SlashName,
} from "../../protocol/index.ts";
import { isDiff, oneLine, shortId } from "../../text/index.ts";
import { escaped, fenced, verbatim } from "./markdown.ts";

/** An editor's thread stays with one session, so these are the editor's to do. */
const LEFT_TO_THE_EDITOR: Partial<Record<SlashName, string>> = {
  new: "Start a new thread in the editor, or clear this conversation with /reset.",
  clear: "Start a new thread in the editor, or clear this conversation with /reset.",
  copy: "Copy the answer with the editor's own command.",
  resume: "Open the session from the editor's list of threads.",
  quit: "Close the thread in the editor. Unfinished work goes on when you next write to it.",
  detach: "The editor keeps this session open. To follow it in a terminal too, use flotilla attach.",
};

/** Undefined for a message, a skill or a command file. Throws if the command is mistyped. */
export const builtInName = (text: string): SlashName | undefined =>
  ownCommandIn(text) ? undefined : parseSlash(text)?.name;

export const editorsWayTo = (name: SlashName): string | undefined => LEFT_TO_THE_EDITOR[name];

/** An editor's command is one word, so `/agents stop` is `/agents` with a hint. */
export function availableCommands(own: readonly SlashCommand[] = []): AvailableCommand[] {
  const builtIn = SLASH_COMMANDS.filter(({ name }) => !editorsWayTo(name));
  const headOf = ({ name }: SlashCommand) => name.replace(/ .*/, "");
  const families = [...new Set(builtIn.map(headOf))].map((head): SlashCommand => {
    const family = builtIn.filter((command) => headOf(command) === head);
    const forms = family.map(({ name, takes = "" }) => `${name.slice(head.length)} ${takes}`.trim());
    const bare = family.find(({ name }) => name === head);
    const does = bare?.does ?? family.map((command) => command.does).join(". ");
    return { name: head, takes: forms.filter(Boolean).join(" | "), does };
  });
  return [...families, ...own].map(({ name, takes, does }) => ({
    name,
    description: oneLine(does, 300),
    ...(takes && { input: { hint: oneLine(takes, 300) } }),
  }));
}

/** In Markdown. Empty if there is nothing to show. */
export function describeReply({ text = "", changes, switchTo, draft }: Reply): string {
  if (switchTo)
    return `Session ${shortId(switchTo)} is ready. Open it from the editor's list of threads, or with flotilla --resume ${shortId(switchTo)}. This thread stays with its own session.`;
  const parts = changes
    ? [
        ...changes.diffs.map(({ diff }) => (isDiff(diff) ? fenced(diff, "diff") : verbatim(diff))),
        escaped(changes.remark),
      ]
    : [verbatim(text), draft && `Your message was:\n\n${fenced(draft)}`];
  return parts.filter(Boolean).join("\n\n");
}
