// What starters and workers share: Temporal and its workflow, the store, and what is kept there.
export * from "./health.ts";
export * from "./records.ts";
export * from "./runtime.ts";
export type * from "./sdk.ts";
export * from "./store/index.ts";
export * from "./temporal.ts";
export * from "./workers.ts";
export { hasRoomFor, safeCostOf } from "./workflow/leases.ts";
export * from "./workflow/messages.ts";
export * from "./workflow-store.ts";
