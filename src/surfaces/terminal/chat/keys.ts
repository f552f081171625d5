// Which part of the chat gets a key.
import { formatTable } from "../../../text/index.ts";
import type { Key } from "../tty/keyboard.ts";
import type { Chat } from "./chat.ts";
import { attachClipboard, editDraft, searchHistory } from "./drafting.ts";
import type { MapTable } from "./map-table.ts";

const KEYS: readonly (readonly [string, string])[] = [
  ["Enter", "Send. While the agent works, it is delivered at its next step"],
  ["Shift+Enter, Ctrl+J", "New line"],
  ["↑", "What you sent before"],
  ["Ctrl+R", "Search what you sent before"],
  ["Ctrl+G", "Write the message in $VISUAL or $EDITOR"],
  ["Ctrl+V", "Attach the clipboard's image. Or paste an image's path"],
  ["Tab", "Complete a /command or an @file"],
  ["!command", "Run it in the shell now. Esc stops it"],
  ["Esc", "Interrupt the main agent; sub-agents go on"],
  ["↓ ←", "Select the fleet list: Enter opens, p pauses, s stops, x hides"],
  ["1-9", "Open that agent. What you type there steers it"],
  ["In a map", "Enter opens an item, f shows the failures, ← → filter, r retries"],
  ["Ctrl+O", "Show the reasoning, and every output and diff, in full"],
  ["Shift+Tab", "Programming mode: off, plan, execute"],
  ["Ctrl+C", "Clear the prompt; twice at an empty one, quit"],
];

const QUIT_HINT = { text: "Press Ctrl+C again to quit. Esc interrupts.", isError: false };
const TABLE_HINT = {
  text: "A map takes no message. Esc goes back to the chat, and / starts a command.",
  isError: false,
};

export function pressIn(chat: Chat, key: Key): void {
  const { prompt, picker, fleet, questions, flash } = chat;
  chat.flash = undefined;
  if (picker || fleet.hasFocus) questions.delayInput();
  if (picker) picker.press(key);
  else if (key.name === "ctrl+c" && flash === QUIT_HINT) chat.quit();
  else if (fleet.hasFocus && fleet.press(key)) return;
  else if (prompt.isCompleting && key.name !== "ctrl+c") chat.type(key);
  else if (stopsShell(chat, key)) chat.stopShell();
  else if (!(prompt.isEmpty && atEmptyPrompt(chat, key)) && !anywhere(chat, key)) chat.type(key);
}

const stopsShell = ({ shell, prompt }: Chat, { name }: Key): boolean =>
  shell.canStop && (name === "escape" || (name === "ctrl+c" && prompt.isEmpty));

/** False if the key is the editor's. */
function atEmptyPrompt(chat: Chat, key: Key): boolean {
  const { questions, viewer, table, fleet } = chat;
  if (questions.take(key)) return true;
  if (key.text !== undefined && chat.recipient) return false;
  if (table && !viewer) {
    if (inTable(chat, table, key)) return true;
  } else if (viewer?.scroll(key, true) || fleet.take(key)) return true;
  if (key.name === "ctrl+c") chat.flash = QUIT_HINT;
  else if (key.name === "ctrl+d") chat.quit();
  else if (key.name === "?") chat.note({ type: "command", input: "?", reply: formatTable(KEYS) });
  else return false;
  return true;
}

/** Letters are the table's keys, so only a command can be typed there. */
function inTable(chat: Chat, table: MapTable, key: Key): boolean {
  if (table.take(key)) return true;
  if (key.text === undefined || key.text.startsWith("/")) return false;
  chat.flash = TABLE_HINT;
  return true;
}

function anywhere(chat: Chat, key: Key): boolean {
  const { viewer } = chat;
  switch (key.name) {
    case "escape":
      if (viewer) chat.viewer = undefined;
      else if (chat.table) chat.table = undefined;
      else chat.interrupt();
      return true;
    case "ctrl+c":
      chat.prompt.clear();
      return true;
    case "ctrl+o":
      if (!viewer) chat.open(chat.agent.id, { expanded: true });
      else if (chat.isSteering) viewer.toggleDetail();
      else chat.viewer = undefined;
      return true;
    case "ctrl+g":
      editDraft(chat);
      return true;
    case "ctrl+r":
      searchHistory(chat);
      return true;
    // Terminals on Windows keep Ctrl+V for themselves.
    case "alt+v":
    case "ctrl+v":
      attachClipboard(chat);
      return true;
    case "shift+tab":
      chat.act({ type: "input", text: "/code toggle" });
      return true;
    default:
      return viewer?.scroll(key, false) ?? false;
  }
}
