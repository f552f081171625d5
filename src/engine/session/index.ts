// Opening a session, the wiring of its parts, and the open session as its surfaces see it.

export { withoutKeys } from "./command-env.ts";
export * from "./open.ts";
export { type OpenOptions, reopening } from "./options.ts";
export { SANDBOX_TERMS, sandboxOf } from "./sandboxing.ts";
export type { Session } from "./session.ts";
export { Rig, type Setup } from "./wiring.ts";
