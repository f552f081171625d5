import type { Status } from "../../protocol/index.ts";

/** In the order in which they are listed. */
export const STATUS_ICONS: Record<Status, string> = {
  waiting: "⏳",
  running: "▶️",
  paused: "⏸",
  queued: "🕓",
  failed: "❌",
  incomplete: "⚠️",
  stopped: "⏹",
  completed: "✅",
};
