import { spawnSync } from "node:child_process";
import { beforeEach, vi } from "vitest";
import { openTools, type ToolsOptions } from "../../support/tools.ts";

/** Why this machine has no sandbox, found without Flotilla's own trial, so that a fault in that fails the tests. */
export function whyNoSandbox(): string | undefined {
  const flags = "--ro-bind / / --unshare-user --unshare-net --unshare-pid --proc /proc --dev /dev true";
  const { error, status, stderr } = spawnSync("bwrap", flags.split(" "), { encoding: "utf8" });
  if (error) return "bubblewrap is not installed";
  return status === 0 ? undefined : `bubblewrap cannot run here: ${stderr.trim()}`;
}

/** The sandbox has a /dev of its own, which would hide scratch folders in /dev/shm. */
export const useRealDisk = () => beforeEach(() => void vi.stubEnv("TMPDIR", "/tmp"));

export const openSandboxed = ({ permissions, ...options }: ToolsOptions = {}) =>
  openTools({ ...options, permissions: { sandbox: true, ...permissions } });
