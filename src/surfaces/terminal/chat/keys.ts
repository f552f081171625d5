// Which part of the chat gets a key.
import { formatTable } from "../../../protocol/index.ts";
import type { Key } from "../tty/keyboard.ts";
import { KEYS } from "./banner.ts";
import type { Chat } from "./chat.ts";

const QUIT_HINT = { text: "Press Ctrl+C again to quit.", isError: false };

export function pressIn(chat: Chat, key: Key): void {
  const { prompt, picker, fleet, questions, flash } = chat;
  const typed = prompt.text;
  chat.flash = undefined;
  if (picker || fleet.hasFocus) questions.holdOff();
  if (picker) picker.press(key);
  else if (key.name === "ctrl+c" && flash === QUIT_HINT) chat.quit();
  else if (fleet.hasFocus && fleet.press(key)) return;
  else if (prompt.isCompleting && key.name !== "ctrl+c") prompt.press(key);
  else if (!(typed === "" && atEmptyPrompt(chat, key)) && !anywhere(chat, key)) prompt.press(key);
  if (prompt.text !== typed) questions.holdOff();
}

/** False if the key is the editor's. */
function atEmptyPrompt(chat: Chat, key: Key): boolean {
  const { questions, viewer, fleet } = chat;
  if (questions.claim(key)) return true;
  if (key.text !== undefined && questions.addressee) return false;
  if (viewer?.scroll(key, true) || fleet.claim(key)) return true;
  if (key.name === "ctrl+c") chat.flash = QUIT_HINT;
  else if (key.name === "ctrl+d") chat.quit();
  else if (key.text === "?" && key.name !== "paste") chat.flash = { text: formatTable(KEYS), isError: false };
  else return false;
  return true;
}

function anywhere(chat: Chat, key: Key): boolean {
  const { viewer } = chat;
  switch (key.name) {
    case "escape":
      if (viewer) chat.viewer = undefined;
      else chat.interrupt();
      return true;
    case "ctrl+c":
      chat.prompt.clear();
      return true;
    case "ctrl+o":
      if (!viewer) chat.open(chat.agent.id, true);
      else if (chat.isSteering) viewer.toggleDetail();
      else chat.viewer = undefined;
      return true;
    case "shift+tab":
      void chat.submit("/code toggle");
      return true;
    default:
      return viewer?.scroll(key, false) ?? false;
  }
}
