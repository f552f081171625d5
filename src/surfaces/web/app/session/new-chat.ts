import type { Signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";

/** The id of this tab's session in which nothing has happened yet, or empty if it has none. */
export const newChatId: Signal<string> = stored("new-chat", "");

/** The last chat of this tab that was set up and never used. It is in no list, so the next new chat takes its draft. */
export const unusedChatId: Signal<string> = stored("unused-chat", "");
