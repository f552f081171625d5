// The web surface: a server on loopback for the app in app/. The two share api.ts.
export type * from "./api.ts";
export * from "./server/index.ts";
