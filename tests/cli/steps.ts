import { join } from "node:path";
import type { Terminal } from "../support/terminal.ts";

export const settingsFile = ({ home }: { home: string }) => join(home, ".flotilla", "config.yaml");

/** Waits for a menu to offer the option, moves to it and chooses it. */
export async function pick(terminal: Terminal, label: string) {
  const lines = (await terminal.shows(new RegExp(`^(❯| ) ${label}[^]*Enter choose`, "m"))).split("\n");
  const wanted = lines.findLastIndex((line) => line.slice(2).startsWith(label));
  const steps = wanted - lines.findLastIndex((line) => line.startsWith("❯"));
  terminal.press(...Array(steps).fill("down"), "enter");
}

export async function answer(terminal: Terminal, question: string, pasted: string) {
  await terminal.shows(new RegExp(`${question}[^]*Enter confirm`));
  terminal.paste(pasted);
  terminal.press("enter");
}

export async function quit(terminal: Terminal) {
  await terminal.shows("% context");
  terminal.press("ctrl+d");
  return terminal.exited;
}

/** Node's compile cache is switched off, so that whatever the folder holds is the product's own. */
export const temporaryIn = (folder) => ({ TMPDIR: folder, NODE_DISABLE_COMPILE_CACHE: "1" });
