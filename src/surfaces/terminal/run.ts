// A chat from its first frame to its last, through as many sessions as the user moves to.

import { type Connection, hasMoved, type Reply } from "../../protocol/index.ts";
import { shortId } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { bannerFor, exitMessageFor } from "./chat/banner.ts";
import { Chat, type ChatSetup } from "./chat/chat.ts";
import { pressIn } from "./chat/keys.ts";
import { drawChat } from "./chat/layout.ts";
import { attachTo } from "./chat/session-handle.ts";
import type { Item } from "./page/items.ts";
import type { Key } from "./tty/keyboard.ts";
import type { Screen } from "./tty/screen.ts";

export interface ChatOptions {
  version: string;
  history: ChatSetup["history"];
  /** Sent as if the user had typed it. */
  prompt?: string;
  /** Shown under the banner. */
  warning?: string;
  /** Aborted when the process is told to end. */
  interrupted: AbortSignal;
  open(sessionId: string): Promise<Connection>;
}

export interface ChatEnd {
  code: number;
  /** To be printed once the screen is closed. */
  exitMessage: string[];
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
    next = await showSession(screen, move, { ...options, prompt }).finally(() => move.connection.close());
  }
  return next;
}

async function showSession(
  screen: Screen,
  { connection, notice }: Move,
  options: ChatOptions,
): Promise<Move | ChatEnd> {
  const { version, history, prompt, warning, interrupted, open } = options;
  const session = await attachTo(connection);
  const { state } = session.view;
  const attach = `flotilla attach ${shortId(state.sessionId)}`;
  const goesOn = ["", `The session goes on. To come back: ${attach}`];
  let isDetaching = false;
  const end = (code: number, ...lines: string[]): ChatEnd => ({
    code,
    exitMessage: [...lines, ...exitMessageFor(state)],
  });
  const left = (code: number): ChatEnd => (connection.detach ? end(code) : { code, exitMessage: goesOn });
  const outcome = await new Promise<Move | ChatEnd>((resolve) => {
    const opening: Item[] = [
      bannerFor(state, version),
      ...[warning ?? [], session.view.warnings].flat().map((text): Item => ({ type: "warning", text })),
    ];
    async function detach(): Promise<ChatEnd> {
      const jobs = Object.values(state.jobs).filter(({ end }) => !end && connection.detach);
      if (jobs.some(({ background }) => !background))
        chat.note({ type: "notice", text: "Detaching once the commands that are running have ended." });
      isDetaching = true;
      await connection.detach?.().catch((error: unknown) => {
        isDetaching = false;
        void connection.closed.then(() => resolve(end(1, `flotilla: ${messageOf(error)}`)));
        throw error;
      });
      const ended = jobs.filter(({ background }) => background).map(({ id }) => id);
      return {
        code: 0,
        exitMessage: [
          ...goesOn,
          ...(ended.length > 0 ? [`Shell jobs cannot move, and were ended: ${ended.join(", ")}.`] : []),
        ],
      };
    }
    const leave = async (reply: Reply = {}) =>
      resolve(
        reply.switchTo
          ? { connection: await open(reply.switchTo), notice: reply.text }
          : reply.detach
            ? await detach()
            : left(0),
      );
    const chat = new Chat({ screen, session, history, opening, leave });
    if (notice) chat.note({ type: "notice", text: notice });
    if (interrupted.aborted) resolve(left(130));
    interrupted.addEventListener("abort", () => resolve(left(130)));
    void connection.closed
      .then((reason) => {
        if (isDetaching) return;
        if (!hasMoved(reason)) throw reason;
        return leave({ switchTo: state.sessionId, text: messageOf(reason) });
      })
      .catch((reason) => resolve(end(1, `flotilla: ${messageOf(reason)}`)));
    // A `/halt` given at the opening comes before the interrupted work goes on.
    void Promise.resolve(prompt && chat.submit(prompt)).then(() => chat.act({ type: "continue", retry: false }));
    const press = (key: Key) => {
      pressIn(chat, key);
      chat.update();
    };
    screen.show({ press, draw: (size) => drawChat(chat, size) }, Boolean(notice));
  });
  session.view.stop();
  return outcome;
}
