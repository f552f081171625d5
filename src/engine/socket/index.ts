// The client interface over a local socket, by which other processes join a live session.
export * from "./dial.ts";
export * from "./serve.ts";
