// What a slash command does: the bot's own are answered here, and the rest by the session.

import { refusal } from "../../protocol/index.ts";
import { formatLocalTime, shortId } from "../../text/index.ts";
import type { Chat, UpdateContext } from "./chat.ts";
import type { Bot } from "./context.ts";
import { renderItems } from "./maps.ts";
import { helpWith } from "./menu.ts";
import { renderReply, renderText } from "./render.ts";

const UNTITLED = "(no message)";

export async function runCommand({ bot, chat, commit }: UpdateContext, text: string): Promise<void> {
  const [head = "", argument] = text.toLowerCase().split(/\s+/);
  if (head === "/help") {
    // Help is needed most when the session cannot be opened.
    const own = await chat.ownCommands().catch(() => []);
    return chat.outbox.add(renderText(helpWith(own), { isUrgent: true }));
  }
  if (head === "/start" || head === "/pair")
    return chat.say(
      `Write what you want done in ${bot.cwd}. You will hear when an agent needs you or ends. /help lists the commands.`,
    );
  if (head === "/attach") return argument ? attach(bot, chat, argument) : offerSessions(bot, chat);

  // A chat whose session cannot be opened must still be able to leave it.
  const view = await chat.view().catch((error: unknown) => (head === "/new" ? undefined : Promise.reject(error)));
  commit();
  if (!view) return chat.say(`Started session ${(await chat.moveTo()).state.sessionId}.`);
  const reply = await chat.request({ type: "input", text });
  if (reply.quit || reply.detach) return chat.say("The work goes on whether you are here or not. /halt stops it.");
  if (reply.switchTo) await chat.moveTo(reply.switchTo);
  const viewed = view.state.agents[reply.view ?? ""];
  if (viewed?.map)
    chat.outbox.add(await renderItems((command) => chat.request(command), view.state, viewed, reply.filter));
  else chat.outbox.add(renderReply(reply, chat.record.session));
}

async function attach({ hub }: Bot, chat: Chat, prefix: string): Promise<void> {
  const { id, title, cwd, isWorking, isLive } = hub.find(prefix);
  const former = chat.record.session;
  await chat.moveTo(id);
  const back = former && former !== id ? `\n/attach ${shortId(former)} goes back.` : "";
  chat.say(`Attached to "${title || UNTITLED}" in ${cwd}.${back}`);
  if (isWorking && !isLive) await chat.request({ type: "continue", retry: false });
}

function offerSessions({ hub }: Bot, chat: Chat): void {
  const live = hub.list().filter(({ id, isLive }) => isLive && id !== chat.record.session);
  const options = live.map(({ id, title, updatedAt }) => ({
    value: id,
    label: `${formatLocalTime(updatedAt).slice(11, 16)} ${title || UNTITLED}`,
  }));
  if (options.length === 0) throw refusal("No other session is live. /resume lists this folder's earlier ones.");
  chat.outbox.add(renderReply({ menu: { title: "Which session?", command: "/attach", options } }));
}
