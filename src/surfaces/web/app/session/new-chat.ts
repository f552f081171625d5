import type { Signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";

/** The id of this tab's session in which nothing has happened yet, or empty if it has none. */
export const newChatId: Signal<string> = stored("new-chat", "");
