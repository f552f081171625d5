// What a user's message does.
import type { Message } from "grammy/types";
import {
  agentOf,
  formatLocalTime,
  isLive,
  isSlashCommand,
  type Question,
  refusal,
  type View,
} from "../../protocol/index.ts";
import type { Chat } from "./chat.ts";
import { HELP, spelledOut } from "./commands.ts";
import type { Bot } from "./context.ts";
import { attachmentOf, receive } from "./files.ts";
import type { Sent } from "./memory.ts";
import { replyPosts } from "./posts.ts";

export interface Turn {
  bot: Bot;
  chat: Chat;
  /** To be called before anything that must not happen twice. */
  commit(): void;
}

const YES_OR_NO = /^((y|yes|once|session|always)$|no\b)/i;

export async function handleMessage(turn: Turn, message: Message): Promise<void> {
  const { bot, chat } = turn;
  if (message.forward_origin || message.via_bot)
    throw refusal("A forwarded message is somebody else's word, so it is not passed on. Copy what you want to say.");
  const attachment = attachmentOf(message);
  const typed = (message.text ?? message.caption ?? "").trim();
  const text = attachment ? typed : spelledOut(typed, bot.username);
  if (message.sticker || message.location || message.poll || message.contact)
    throw refusal("Only text and files are understood.");
  if (!attachment)
    return text && isSlashCommand(text) ? runCommand(turn, text) : text ? route(turn, message, text) : undefined;

  const name = await receive(bot, attachment, (await chat.view()).state.cwd);
  await route(
    turn,
    message,
    `${typed}\n\nI sent a file, which is now ${JSON.stringify(name)} in the workspace.`.trim(),
    true,
  );
}

/** To the question or the agent that it replies to, else to an open question, else to the main agent. */
async function route({ chat, commit }: Turn, message: Message, text: string, isFile = false): Promise<void> {
  const view = await chat.view();
  const { sent } = chat.record;
  const repliedTo =
    message.reply_to_message && sent.findLast(({ messageId }) => messageId === message.reply_to_message?.message_id);
  if (repliedTo?.agent) checkSession(chat, repliedTo);
  const question = repliedTo?.agent
    ? view.state.questions[repliedTo.question ?? ""]
    : isFile
      ? undefined
      : questionFor(view, sent, text);
  const agent =
    repliedTo?.agent && repliedTo.agent !== view.state.mainId ? agentOf(view.state, repliedTo.agent) : undefined;
  const key = `telegram:${message.chat.id}:${message.message_id}:${message.date}`;
  if (view.state.received.includes(key)) return;
  if (!question && !agent) return void (await chat.request({ type: "message", text, key }));
  commit();
  if (question) await chat.request({ type: "answer", question: question.id, text });
  else if (agent) {
    const reply = await chat.request(
      isLive(agent)
        ? { type: "steer", agent: agent.id, text, key }
        : { type: "input", text: `/agents resume ${agent.ref} ${text}` },
    );
    chat.outbox.add(replyPosts({ ...reply, view: agent.id }, view.state.sessionId));
  }
}

/** Of those that the user has seen. Only a plain yes or no is taken for an approval, and only if there is just one. */
function questionFor({ state }: View, sent: readonly Sent[], text: string): Question | undefined {
  const shown = Object.values(state.questions).filter(({ id }) => sent.some(({ question }) => question === id));
  if (shown.length > 1 && (YES_OR_NO.test(text) || shown.filter(({ kind }) => kind === "question").length > 1))
    throw refusal("Several questions are open. Reply to the one that you mean, or use its buttons.");
  return shown.find(({ kind }) => kind === "question" || YES_OR_NO.test(text));
}

export function checkSession({ record }: Chat, { session }: Sent): void {
  if (session && session !== record.session)
    throw refusal(`That belongs to another session. /attach ${session.slice(0, 8)} goes back to it.`);
}

export async function runCommand({ bot, chat, commit }: Turn, text: string): Promise<void> {
  const [head = "", argument] = text.toLowerCase().split(/\s+/);
  if (head === "/help") return chat.say(HELP);
  if (head === "/start" || head === "/pair")
    return chat.say(
      `Write what you want done in ${bot.cwd}. You will hear when an agent needs you or ends. /help lists the commands.`,
    );
  if (head === "/attach") return argument ? attach(bot, chat, argument) : offerSessions(bot, chat);

  const view = await chat.view().catch((error: unknown) => (head === "/new" ? undefined : Promise.reject(error)));
  commit();
  if (!view) return chat.say(`Started session ${(await chat.moveTo()).state.sessionId}.`);
  const reply = await chat.request({ type: "input", text });
  if (reply.quit || reply.detach) return chat.say("The work goes on whether you are here or not. /halt stops it.");
  if (reply.switchTo) await chat.moveTo(reply.switchTo);
  chat.outbox.add(replyPosts(reply, chat.record.session));
}

async function attach({ hub }: Bot, chat: Chat, prefix: string): Promise<void> {
  const { id, title, cwd, isWorking, isLive } = hub.find(prefix);
  const former = chat.record.session;
  await chat.moveTo(id);
  const back = former && former !== id ? `\n/attach ${former.slice(0, 8)} goes back.` : "";
  chat.say(`Attached to "${title}" in ${cwd}.${back}`);
  if (isWorking && !isLive) await chat.request({ type: "continue", retry: false });
}

function offerSessions({ hub }: Bot, chat: Chat): void {
  const live = hub.list().filter(({ id, isLive }) => isLive && id !== chat.record.session);
  const options = live.map(({ id, title, updatedAt }) => ({
    value: id,
    label: `${formatLocalTime(updatedAt).slice(11, 16)} ${title}`,
  }));
  if (options.length === 0) throw refusal("No other session is live. /resume lists this folder's earlier ones.");
  chat.outbox.add(replyPosts({ menu: { title: "Which session?", command: "/attach", options } }));
}
