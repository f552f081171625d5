export type LiveStatus = "queued" | "running" | "waiting" | "paused";
export type EndStatus = "completed" | "incomplete" | "failed" | "stopped";
export type Status = LiveStatus | EndStatus;
