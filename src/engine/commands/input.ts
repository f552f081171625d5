// What the user types: a built-in command, one of their own, or a message.

import { type Command, mainOf, misuse, ownCommandIn, parseSlash, type Reply } from "../../protocol/index.ts";
import { expandSkill } from "../skills/index.ts";
import type { CommandContext } from "./context.ts";
import { sendMessage } from "./messages.ts";
import { refreshFiles } from "./refresh.ts";
import { runSlash } from "./slash/index.ts";

export async function handleInput(
  services: CommandContext,
  { text, piped, images }: Extract<Command, { type: "input" }>,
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
    await sendMessage(services, { text, expansion: [body, piped].filter(Boolean).join("\n\n"), rules, images }, signal);
    return {};
  }
  const slash = parseSlash(text, own && setup.skills.commands);
  if (slash && images?.length) throw misuse(`/${slash.name} takes no image. Send the image with a message.`);
  if (slash) return runSlash(services, slash);
  await sendMessage(services, { text: piped ? `${text}\n\n${piped}` : text, images }, signal);
  return {};
}
