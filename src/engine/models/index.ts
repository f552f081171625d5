// Talking to models: wire formats, error classes, the shared limiter and prices.
export * from "./errors.ts";
export * from "./limiter.ts";
export * from "./local-server.ts";
export * from "./model.ts";
export * from "./probe.ts";
export type { Repair } from "./repairs.ts";
export * from "./scripted.ts";
export type { SchemaTrial } from "./structured-output.ts";
export * from "./wire.ts";
