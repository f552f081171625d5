// The interactive terminal: the chat, the fleet list, the viewer, and the dialogs of a first run.
export * from "./dialogs.ts";
export * from "./run.ts";
export { Screen } from "./tty/screen.ts";
