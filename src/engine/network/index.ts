// Reaching other machines: proxies, one bounded request, and answers that the fleet shares.
export * from "./http.ts";
export * from "./lookup.ts";
export * from "./proxy.ts";
export * from "./request.ts";
export * from "./shared-cache.ts";
