// A session as a program sees it.
export * from "./session.ts";
