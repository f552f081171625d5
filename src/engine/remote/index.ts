// Sessions in other processes: the socket that a session serves, connecting to it, daemons, and background sessions.
export * from "./background/index.ts";
export { takeLaunchFile } from "./background/pane.ts";
export * from "./connect.ts";
export * from "./daemon.ts";
export * from "./session-server.ts";
