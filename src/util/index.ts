// Small helpers that know nothing of Flotilla. No Node imports.
export * from "./clock.ts";
export * from "./globs.ts";
export * from "./paths.ts";
export * from "./secrets.ts";
export * from "./values.ts";
