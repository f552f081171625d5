// No test may see the developer's keys, endpoints, proxies or home folder.
import { mkdtempSync, readFileSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const KEPT = /^(PATH|TMPDIR|LANG|CI|CHROMIUM|FIREFOX|NODE_ENV|VITEST.*)$/;
const RAM_DISK = "/dev/shm";

/** In a container it is often small, and runs no programs. */
function hasRamDisk() {
  if (process.platform !== "linux") return false;
  const mounts = readFileSync("/proc/mounts", "utf8").split("\n");
  const mount = mounts.findLast((line) => line.includes(` ${RAM_DISK} `));
  if (!mount || mount.includes("noexec")) return false;
  const { bavail, bsize } = statfsSync(RAM_DISK);
  return bavail * bsize > 2 ** 30;
}

for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
// Much of a test's time would otherwise go on waiting for the disk to flush.
if (hasRamDisk()) process.env.TMPDIR = RAM_DISK;
const home = mkdtempSync(join(tmpdir(), "flotilla-home-"));
process.env.HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true }));
