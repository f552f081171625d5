// Opens a stored session in a pane. Its command line holds three paths and nothing else.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { refusal } from "../../../protocol/index.ts";
import { readPresence } from "../../journal/index.ts";
import { NO_PANES, paneBackendIn } from "../../panes/index.ts";
import type { Environment, SettingsRequest } from "../../settings/index.ts";

const PATIENCE_MS = 20_000;
const POLL_MS = 50;
/** These are the pane's own. */
const OF_THE_TERMINAL = /^(TERM|TMUX|ITERM_|LC_TERMINAL|COLORTERM|COLUMNS|LINES|PWD)/;

/** A pane does not inherit the environment, and its keys do not belong on a command line. */
const launchFileIn = (folder: string): string => join(folder, "launch.json");

/** Resolves once the teammate can be joined. Rejects with why there is none. */
export async function openPane({ home, env }: SettingsRequest, folder: string): Promise<void> {
  const backend = paneBackendIn(env);
  if (!backend) throw refusal(NO_PANES);
  const inherited = Object.entries({ ...env, FLOTILLA_HOME: home }).filter(([name]) => !OF_THE_TERMINAL.test(name));
  const before = readPresence(folder).socket;
  writeFileSync(launchFileIn(folder), JSON.stringify(Object.fromEntries(inherited)), { mode: 0o600 });
  try {
    const close = await backend.open([process.execPath, fileURLToPath(import.meta.resolve("#teammate")), folder]);
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS))
      if ((readPresence(folder).socket ?? before) !== before) return;
    await close().catch(() => {});
    throw refusal(`Flotilla did not start in the pane of ${backend.name}`);
  } finally {
    rmSync(launchFileIn(folder), { force: true });
  }
}

export function takeLaunchFile(folder: string): { id: string; env: Environment } {
  const env = JSON.parse(readFileSync(launchFileIn(folder), "utf8"));
  rmSync(launchFileIn(folder));
  return { id: basename(folder), env };
}
