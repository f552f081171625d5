// A session as a program sees it.
export type { Mapped, TypedMapRequest, TypedRow } from "./map.ts";
export * from "./session.ts";
