// Opening a session, the wiring of its parts, and the open session as its surfaces see it.
export * from "./open.ts";
export * from "./options.ts";
export type { Session } from "./session.ts";
export { type Wiring, wire } from "./wiring.ts";
