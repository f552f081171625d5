// The two menus of /rewind. They name a turn as `@<seq>`, because its number changes if a message comes meanwhile.

import { misuse, type Reply, refusal } from "../../../protocol/index.ts";
import { counted, formatLocalTime, formatTable, oneLine } from "../../../text/index.ts";
import type { Turn } from "../../changes/index.ts";

const PICKED = /^@\d+$/;

/** What is still to be chosen, if anything. */
export function rewindMenu(turns: readonly Turn[], which?: string, what?: string): Reply | undefined {
  if (!which) return turnMenu(turns);
  return PICKED.test(which) && !what ? scopeMenu(turns, which) : undefined;
}

/** The arguments as a user would type them. */
export function typedOut(turns: readonly Turn[], which = "", what?: string): [count: string, scope?: string] {
  if (!PICKED.test(which)) return [which, what];
  if (what !== "all" && what !== "chat") throw misuse(`Usage: /rewind ${which} [all|chat]`);
  return [String(find(turns, which).count), what === "all" ? undefined : what];
}

function find(turns: readonly Turn[], picked: string): { turn: Turn; count: number } {
  const turn = turns.find(({ seq }) => `@${seq}` === picked);
  if (!turn) throw refusal("That message is no longer in the conversation. /rewind lists those that are.");
  return { turn, count: turns.indexOf(turn) + 1 };
}

function turnMenu(turns: readonly Turn[]): Reply {
  const options = turns.map(({ seq, text, at }, index) => ({
    value: `@${seq}`,
    label: oneLine(text, 80),
    detail: `${formatLocalTime(at).slice(5, -3)}  ${counted(index + 1, "turn")} back`,
  }));
  const list = formatTable(options.map(({ label }, index) => [String(index + 1), label]));
  return {
    text: `${list}\n\n/rewind <n> goes back to before that message, files included. /rewind <n> chat leaves the files.`,
    menu: { title: "Go back to before which message?", command: "/rewind", options, search: "filter" },
  };
}

function scopeMenu(turns: readonly Turn[], picked: string): Reply {
  const { turn, count } = find(turns, picked);
  const title = `Go back ${counted(count, "turn")}, to before "${oneLine(turn.text, 40)}"?`;
  // Cancel is first, so that a second Enter changes nothing.
  const options = [
    { label: "Cancel" },
    { value: `${picked} all`, label: "Conversation and files", detail: "Undoes what agents changed since" },
    { value: `${picked} chat`, label: "Conversation only", detail: "The files stay as they are" },
  ];
  return {
    text: `${title} /rewind ${count} does it, files included. /rewind ${count} chat leaves the files.`,
    menu: { title, command: "/rewind", options },
  };
}
