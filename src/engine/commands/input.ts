// What the user types: a built-in command, one of their own, or a message.

import {
  type Command,
  mainOf,
  misuse,
  ownCommandIn,
  parseSlash,
  type Reply,
  type SlashCall,
} from "../../protocol/index.ts";
import { expandSkill } from "../skills/index.ts";
import type { CommandContext } from "./context.ts";
import { sendMessage } from "./messages.ts";
import { refreshFiles } from "./refresh.ts";
import { runSlash } from "./slash/index.ts";

export async function handleInput(
  services: CommandContext,
  { text, key, piped, images }: Extract<Command, { type: "input" }>,
  signal: AbortSignal,
): Promise<Reply> {
  const { setup, ledger } = services;
  const own = ownCommandIn(text);
  if (own || !text.trimStart().startsWith("/")) refreshFiles(services);
  const skill = own && setup.skills.all.find(({ name, isForUser }) => isForUser && name === own.name);
  if (own && skill) {
    setup.models.check(ledger.state);
    const { text: body, rules } = await expandSkill(services, skill, {
      agent: mainOf(ledger.state),
      args: own.args,
      isByUser: true,
      signal,
    });
    await sendMessage(
      services,
      { text, key, expansion: [body, piped].filter(Boolean).join("\n\n"), rules, images },
      signal,
    );
    return {};
  }
  const slash = parseSlash(text, own && setup.skills.commands);
  if (slash && images?.length) throw misuse(`/${slash.name} takes no image. Send the image with a message.`);
  if (slash) return key ? runWithKey(services, slash, key) : runSlash(services, slash);
  await sendMessage(services, { text: piped ? `${text}\n\n${piped}` : text, key, images }, signal);
  return {};
}

/** One that changes nothing is safe to repeat, and leaves no trace. */
async function runWithKey(services: CommandContext, slash: SlashCall, key: string): Promise<Reply> {
  const { ledger } = services;
  const { seq } = ledger.state;
  const reply = await runSlash(services, slash);
  if (ledger.state.seq > seq || reply.switchTo) ledger.commit([{ type: "command_ran", key }]);
  return reply;
}
