// The ways to fill the prompt other than typing: the user's editor, the history and the clipboard.
import { Picker } from "../controls/picker.ts";
import type { Chat } from "./chat.ts";

/** A second Ctrl+G can arrive before the editor has the terminal. */
let isEditing = false;

export function editDraft(chat: Chat): void {
  if (isEditing) return;
  isEditing = true;
  chat.changeDraft(async (prompt) => {
    try {
      const { edit } = await import("../system/editor.ts");
      prompt.replace(await edit(chat.screen, prompt.wholeText));
    } finally {
      isEditing = false;
    }
  });
}

export function searchHistory(chat: Chat): void {
  chat.changeDraft(async (prompt) => {
    const entries = [...new Set(chat.history.entries.toReversed())];
    if (entries.length === 0) throw new Error("There is nothing to search: you have sent nothing in this folder yet.");
    const options = entries.map((entry) => ({ value: entry, label: entry }));
    chat.picker = new Picker({ title: "What you sent before", options, search: "filter" }, (option) => {
      chat.picker = undefined;
      if (option?.value) prompt.recall(option.value);
    });
  });
}

export function attachClipboard(chat: Chat): void {
  chat.changeDraft(async (prompt) => {
    if (!chat.takesImages) throw new Error("An answer or a command takes no image. Send the image with a message.");
    const { clipboardImage } = await import("../system/clipboard.ts");
    prompt.attach([await clipboardImage()], (image) => image);
  });
}
