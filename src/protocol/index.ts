// Where the engine and the surfaces meet: events, commands, errors, the folds and the client interface.
// It imports nothing from Node, so a browser can run the same code.
export * from "./choices.ts";
export * from "./client/client.ts";
export * from "./client/hub.ts";
export * from "./commands.ts";
export * from "./conversation.ts";
export * from "./definition.ts";
export * from "./errors.ts";
export * from "./events.ts";
export * from "./ids.ts";
export * from "./links.ts";
export * from "./public-events.ts";
export * from "./rules.ts";
export * from "./slash/parse.ts";
export * from "./slash/table.ts";
export * from "./state/context.ts";
export * from "./state/fleet.ts";
export * from "./state/fold-fleet.ts";
export * from "./state/report.ts";
export * from "./state/transcript.ts";
export * from "./text.ts";
export * from "./tool-looks.ts";
export * from "./usage.ts";
export * from "./weight.ts";
