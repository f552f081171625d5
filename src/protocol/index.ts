// The contract between the engine and the surfaces: commands, events, errors, the state that events fold into, and the client.
// It imports nothing from Node, so a browser can run the same folds.
export * from "./client.ts";
export * from "./commands.ts";
export * from "./conversation.ts";
export * from "./definition.ts";
export * from "./errors.ts";
export * from "./events.ts";
export * from "./hub.ts";
export * from "./ids.ts";
export * from "./images.ts";
export * from "./live-events.ts";
export * from "./maps.ts";
export * from "./overrides.ts";
export * from "./public-events.ts";
export * from "./rows.ts";
export * from "./slash/parse.ts";
export * from "./slash/table.ts";
export * from "./state/fleet.ts";
export * from "./state/fold-fleet.ts";
export * from "./state/maps.ts";
export * from "./state/report.ts";
export type { Span } from "./state/spans.ts";
export * from "./state/transcript.ts";
export * from "./state/view.ts";
export * from "./status.ts";
export * from "./usage.ts";
export * from "./workers.ts";
