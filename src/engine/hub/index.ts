// Reaching a session whichever process has it open, for servers and for the command line.
export * from "./hub.ts";
export * from "./join.ts";
