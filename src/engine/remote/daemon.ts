// Starts a daemon: the process that runs a session with no terminal.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { refusal } from "../../protocol/index.ts";
import type { SettingsRequest } from "../settings/index.ts";

/** What that process says once it has the session open, or has failed to. */
export interface DaemonReport {
  problem?: string;
}

/** Resolves once it has the session open, with what lets it begin. The end of this process lets it too. */
export function launchDaemon(
  { home, env }: SettingsRequest,
  { id, folder }: { id: string; folder: string },
): Promise<() => void> {
  const logPath = join(folder, "daemon.log");
  const log = openSync(logPath, "a", 0o600);
  const child = spawn(process.execPath, [fileURLToPath(import.meta.resolve("#daemon")), id], {
    cwd: folder,
    env: { ...env, FLOTILLA_HOME: home },
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  return new Promise((resolve, reject) => {
    const fail = (why: string) => reject(refusal(`The session could not go on in the background: ${why}`));
    child.once("message", ({ problem }: DaemonReport) =>
      problem ? fail(problem) : resolve(() => child.connected && child.disconnect()),
    );
    child.once("error", ({ message }) => fail(message));
    // Only now, or this process could end before it has heard.
    child.once("disconnect", () => {
      child.unref();
      fail(`its process ended. ${logPath} may say why.`);
    });
  });
}
