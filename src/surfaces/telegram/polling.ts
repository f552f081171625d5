// Takes updates from Telegram. One is stored before Telegram is told that it has arrived.
import type { Update } from "grammy/types";
import { misuse, refusal } from "../../protocol/index.ts";
import { failedWith, POLL_SECONDS } from "./client.ts";
import type { Bot } from "./context.ts";
import type { PendingUpdate } from "./store.ts";

const MAX_CONFLICTS = 3;
const CONFLICT_PAUSE_MS = 3000;
/** A server or proxy that does not hold a poll open would otherwise be asked without end. */
const EMPTY_PAUSE_MS = 50;
const CONFLICT_WINDOW_MS = 120_000;
/** After a week without updates, Telegram starts their numbers anew, maybe lower. */
const OFFSET_LIFE_MS = 6 * 24 * 3_600_000;
const CONFLICT =
  "Another program is taking this bot's messages (409 Conflict). Stop it, or give Flotilla a bot of its own.";
const WEBHOOK =
  "This bot has a webhook, so Telegram sends its messages there. flotilla telegram --delete-webhook takes it over.";

/** Never resolves. `admit` picks the updates that are worth keeping. */
export async function poll(
  bot: Bot,
  admit: (update: Update) => boolean,
  handle: (pending: PendingUpdate) => void,
): Promise<never> {
  const { client, store } = bot;
  let conflicts: number[] = [];
  for (;;) {
    const offset = store.offset && Date.now() - store.offset.at < OFFSET_LIFE_MS ? store.offset.id : undefined;
    const updates = await client
      .call((api) => api.getUpdates({ offset, timeout: POLL_SECONDS, allowed_updates: ["message", "callback_query"] }))
      .catch(async (error: unknown) => {
        if (!failedWith(error, 409)) throw error;
        if (/webhook/i.test(error.description)) throw misuse(WEBHOOK);
        conflicts = [...conflicts.filter((at) => Date.now() - at < CONFLICT_WINDOW_MS), Date.now()];
        if (conflicts.length >= MAX_CONFLICTS) throw refusal(`${CONFLICT} The work goes on at the next start.`);
        if (conflicts.length === 1) bot.warn(CONFLICT);
        await client.pause(CONFLICT_PAUSE_MS);
        return [];
      });
    const fresh = updates.filter(({ update_id }) => update_id >= (offset ?? 0));
    const last = fresh.at(-1);
    if (!last) {
      await client.pause(EMPTY_PAUSE_MS);
      continue;
    }
    const taken = fresh.filter(admit).map((update) => ({ update }));
    store.pending.push(...taken);
    store.offset = { id: last.update_id + 1, at: Date.now() };
    store.save();
    for (const pending of taken) handle(pending);
  }
}
