// Talking to models: wire formats, error classes, the shared limiter and prices.
export * from "./errors.ts";
export * from "./limiter.ts";
export * from "./local-server.ts";
export * from "./model.ts";
export { LISTED_PROVIDERS, loadPriceList, type PriceList } from "./prices.ts";
export * from "./probe.ts";
export * from "./scripted.ts";
export * from "./wire.ts";
