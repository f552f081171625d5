// Whom a user's message is for, and how it gets there.
import type { Message } from "grammy/types";
import {
  agentOf,
  hasImageName,
  isLive,
  isSlashCommand,
  liveSubagents,
  type Question,
  refusal,
  type View,
} from "../../protocol/index.ts";
import type { Chat, UpdateContext } from "./chat.ts";
import { runCommand } from "./commands.ts";
import { attachmentsOf, receive } from "./files.ts";
import { asOwnCommand, canonicalCommand, mayBeOwnCommand } from "./menu.ts";
import { renderReply } from "./render.ts";
import { textOf } from "./rich-message.ts";
import type { ReplyTarget } from "./store.ts";

const YES_OR_NO = /^((y|yes|once|session|always)$|no\b)/i;

export async function handleMessage(context: UpdateContext, message: Message): Promise<void> {
  const { bot, chat } = context;
  if (message.forward_origin || message.via_bot)
    throw refusal("A forwarded message is somebody else's word, so it is not passed on. Copy what you want to say.");
  if (message.sticker || message.location || message.poll || message.contact)
    throw refusal("Only text and files are understood.");
  const typed = (textOf(message) ?? message.caption ?? "").trim();
  const notes: string[] = [];
  for (const attachment of attachmentsOf(message)) {
    const name = await receive(bot, attachment, (await chat.view()).state.cwd);
    // The mention attaches it.
    const [what, mark] = hasImageName(name) ? ["an image", "@"] : ["a file", ""];
    notes.push(`I sent ${what}, which is now ${mark}${JSON.stringify(name)} in the workspace.`);
  }
  if (notes.length > 0) return route(context, message, `${typed}\n\n${notes.join("\n")}`.trim());
  const text = canonicalCommand(typed, bot.username);
  if (!text) return;
  const own = mayBeOwnCommand(text) ? asOwnCommand(text, await chat.ownCommands()) : undefined;
  await (own || isSlashCommand(text) ? runCommand(context, own ?? text) : route(context, message, text));
}

/** Telegram gives every other message of a topic as a reply to the topic's creation. */
const repliedToBy = ({ reply_to_message: repliedTo }: Message): Message["reply_to_message"] =>
  repliedTo?.forum_topic_created ? undefined : repliedTo;

/** To the question or the agent that it replies to, else to an open question, else to the main agent. */
async function route({ chat, commit }: UpdateContext, message: Message, text: string): Promise<void> {
  const view = await chat.view();
  const { state } = view;
  const key = `telegram:${message.chat.id}:${message.message_id}:${message.date}`;
  if (state.received.includes(key)) return;

  const target = replyTargetOf(chat, view, message);
  const question = target ? state.questions[target.question ?? ""] : questionFor(chat, view, message);
  if (question) {
    commit();
    await chat.request({ type: "answer", question: question.id, text });
  } else if (target?.agent && target.agent !== state.mainId) {
    const agent = agentOf(state, target.agent);
    commit();
    const reply = await chat.request(
      isLive(agent)
        ? { type: "steer", agent: agent.id, text, key }
        : { type: "input", text: `/agents resume ${agent.ref} ${text}` },
    );
    chat.outbox.add(renderReply(reply, state.sessionId, agent.id));
  } else await chat.request({ type: "message", text, key });
}

/** Of the message that it replies to. The progress message stands for an agent while only that one works, and never for a map. */
function replyTargetOf(chat: Chat, { state }: View, message: Message): ReplyTarget | undefined {
  const repliedTo = repliedToBy(message);
  if (!repliedTo) return undefined;
  const { progress, sent } = chat.record;
  if (progress?.messageId === repliedTo.message_id) {
    const [only, ...others] = liveSubagents(state);
    return only && !only.map && others.length === 0 ? { agent: only.id } : undefined;
  }
  const outgoing = sent.findLast(({ messageId, agent }) => agent && messageId === repliedTo.message_id);
  if (outgoing) chat.checkSession(outgoing);
  return outgoing;
}

/** Of those that the user had seen. Only a plain yes or no is taken for an approval, and only if there is just one. */
function questionFor({ record }: Chat, { state }: View, message: Message): Question | undefined {
  const [text, repliedTo] = [textOf(message), repliedToBy(message)];
  if (text === undefined || attachmentsOf(message).length > 0) return undefined;
  const wasSeen = ({ id }: Question) =>
    record.sent.some(
      (sent) => sent.question === id && sent.messageId !== undefined && (sent.date ?? 0) <= message.date,
    );
  // A reply to something else is for the main agent, which hears nothing until its own question is answered.
  const open = Object.values(state.questions)
    .filter(wasSeen)
    .filter(({ agent }) => !repliedTo || agent === state.mainId);
  const isYesOrNo = YES_OR_NO.test(text.trim());
  const fitting = open.filter(({ kind }) => kind === "question" || isYesOrNo);
  if (fitting.length > 1)
    throw refusal("Several questions are open. Reply to the one that you mean, or use its buttons.");
  return fitting[0];
}
