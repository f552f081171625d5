// A chat from its first frame to its last, through as many sessions as the user moves to.

import { type Connection, messageOf, type Reply } from "../../protocol/index.ts";
import { bannerFor, farewellFor } from "./chat/banner.ts";
import { Chat, type ChatSetup } from "./chat/chat.ts";
import { pressIn } from "./chat/keys.ts";
import { drawChat } from "./chat/layout.ts";
import { linkTo } from "./chat/link.ts";
import type { Item } from "./page/items.ts";
import type { Key } from "./tty/keyboard.ts";
import type { Screen } from "./tty/screen.ts";

export interface ChatOptions {
  version: string;
  history: ChatSetup["history"];
  /** Sent as if the user had typed it. */
  prompt?: string;
  /** Stands under the banner. */
  warning?: string;
  /** Aborted when the process is told to end. */
  interrupted: AbortSignal;
  open(sessionId: string): Promise<Connection>;
}

export interface ChatEnd {
  code: number;
  /** To be printed once the screen is closed. */
  farewell: string[];
}

interface Move {
  connection: Connection;
  notice?: string;
}

/** Closes each connection as it leaves it. */
export async function runChat(screen: Screen, first: Connection, options: ChatOptions): Promise<ChatEnd> {
  let next: Move | ChatEnd = { connection: first };
  for (let { prompt } = options; "connection" in next; prompt = undefined) {
    const move: Move = next;
    next = await chatIn(screen, move, { ...options, prompt }).finally(() => move.connection.close());
  }
  return next;
}

async function chatIn(screen: Screen, { connection, notice }: Move, options: ChatOptions): Promise<Move | ChatEnd> {
  const { version, history, prompt, warning, interrupted, open } = options;
  const link = await linkTo(connection);
  const { state } = link.view;
  const end = (code: number, ...lines: string[]): ChatEnd => ({
    code,
    farewell: [...lines, ...farewellFor(state)],
  });
  const outcome = await new Promise<Move | ChatEnd>((resolve) => {
    const opening: Item[] = [
      bannerFor(state, version),
      ...[warning ?? [], link.view.warnings].flat().map((text): Item => ({ type: "warning", text })),
    ];
    const leave = async ({ switchTo, text }: Reply = {}) =>
      resolve(switchTo ? { connection: await open(switchTo), notice: text } : end(0));
    const chat = new Chat({ screen, link, history, opening, leave });
    if (notice) chat.note({ type: "notice", text: notice });
    if (interrupted.aborted) resolve(end(130));
    interrupted.addEventListener("abort", () => resolve(end(130)));
    void connection.closed.then((reason) => resolve(end(1, `flotilla: ${messageOf(reason)}`)));
    // A `/halt` given at the opening comes before the interrupted work goes on.
    void Promise.resolve(prompt && chat.submit(prompt)).then(() => chat.act({ type: "continue", retry: false }));
    const press = (key: Key) => {
      pressIn(chat, key);
      chat.update();
    };
    screen.show({ press, draw: (size) => drawChat(chat, size) }, Boolean(notice));
  });
  link.view.stop();
  return outcome;
}
