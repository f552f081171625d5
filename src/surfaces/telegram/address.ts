// Where a conversation takes place: a chat, or one topic of it.
import type { Message, Update } from "grammy/types";

export interface ChatAddress {
  id: number;
  /** None in a chat without topics, and in a forum's General topic. */
  topic?: number;
}

export function addressOf({ message, callback_query }: Update): ChatAddress | undefined {
  const source: Pick<Message, "chat" | "is_topic_message" | "message_thread_id"> | undefined =
    message ?? callback_query?.message;
  // A reply outside any topic has a thread id too, which Telegram refuses to send to.
  return source && { id: source.chat.id, topic: source.is_topic_message ? source.message_thread_id : undefined };
}

export const keyOf = ({ id, topic }: ChatAddress): string => (topic === undefined ? `${id}` : `${id}:${topic}`);

export function addressIn(key: string): ChatAddress {
  const [id = 0, topic] = key.split(":").map(Number);
  return { id, topic };
}

export const describeAddress = ({ id, topic }: ChatAddress): string =>
  topic === undefined ? `Chat ${id}` : `Topic ${topic} of chat ${id}`;
