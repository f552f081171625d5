// Where a session works and where its settings are, from the options that it is opened with.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { misuse } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import { freeMemory } from "../os/index.ts";
import { autoConcurrency } from "../policy/index.ts";
import type { SettingsRequest } from "./load.ts";
import { type Environment, type SettingsInput, userHomeOf } from "./settings.ts";

export interface Location {
  cwd?: string;
  home?: string;
  env?: Environment;
}

export interface SettingsOptions extends Location {
  configFile?: string;
  settings?: SettingsInput;
}

export const homeOf = ({ home, env = process.env }: Location): string =>
  resolve(home ?? (env.FLOTILLA_HOME?.trim() || join(userHomeOf(env), ".flotilla")));

export function workspaceOf({ cwd = "." }: Location): string {
  try {
    if (statSync(cwd).isDirectory()) return realpathSync.native(cwd);
  } catch {
    // Whatever the cause, the way out is the same.
  }
  // There is no current folder to resolve against once that has been deleted.
  const path = attempt(() => resolve(cwd)) ?? cwd;
  throw misuse(
    `The workspace ${path} is not a folder that can be opened. If it was renamed or deleted, put it back, or start a new session in another folder.`,
  );
}

export const settingsRequestOf = (options: SettingsOptions): SettingsRequest => ({
  home: homeOf(options),
  cwd: workspaceOf(options),
  env: options.env ?? process.env,
  autoConcurrency: machineConcurrency(),
  configFile: options.configFile && resolve(options.configFile),
  overrides: options.settings,
});

const cgroup = (file: string): string => attempt(() => readFileSync(`/sys/fs/cgroup/${file}`, "utf8").trim()) ?? "";

function machineConcurrency(): number {
  // Node 20 does not count a CPU quota.
  const [quota, period] = (
    cgroup("cpu.max") || `${cgroup("cpu/cpu.cfs_quota_us")} ${cgroup("cpu/cpu.cfs_period_us")}`
  ).split(" ");
  const share = Number(quota) / Number(period);
  return autoConcurrency(Math.min(availableParallelism(), share > 0 ? share : Infinity), freeMemory());
}
