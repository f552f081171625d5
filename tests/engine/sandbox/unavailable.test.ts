// Where there is no sandbox, or one that does not hold, commands ask and nothing claims otherwise.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { scratchFolders } from "../../support/library.ts";
import { openTools, runCommand } from "../../support/tools.ts";
import { openSandboxed, useRealDisk } from "./support.ts";

useRealDisk();

const onLinux = test.runIf(process.platform === "linux");

function pathWithBwrap(script: string): string {
  const { cwd } = scratchFolders({ bwrap: `#!/bin/sh\n${script}\n` });
  chmodSync(join(cwd, "bwrap"), 0o755);
  return `${cwd}:${process.env.PATH}`;
}

const REFUSED = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';
/** Only `bash -c` and its command. Outside a sandbox, the bridge before them would never end. */
const UNCONFINED = 'shift $(($# - 3)); exec "$@"';

onLinux.each([
  ["is refused", REFUSED, "No permissions to create new namespace"],
  ["confines nothing", UNCONFINED, "a trial command in it could write"],
  ["runs nothing", "exit 0", "could not write to its own folder"],
])("if bubblewrap %s, commands ask", async (_, script, why) => {
  const driver = await openSandboxed({ answer: "once" });
  const { use, session } = await driver.another({ env: { ...driver.env, PATH: pathWithBwrap(script) } });
  expect((await use(runCommand("touch a"))).text).toBe("[exit code 0]");
  expect(driver.questions).toHaveLength(1);
  const text = await session.command("/permissions");
  expect(text).toContain("Sandbox: none");
  expect(text).toContain(why);
});

test("switched off, commands ask and there is no argument to leave it", async () => {
  const { use, verdictOn, session } = await openTools({ answer: "no", permissions: { sandbox: false } });
  expect(await verdictOn(runCommand("touch a"))).toBe("asks");
  expect((await use(runCommand("touch a", { unsandboxed: true }))).text).toContain("Bad arguments");
  expect(await session.command("/permissions")).toContain("permissions.sandbox is false");
});

onLinux("doctor says why there is none", async () => {
  const doctor = async (PATH: string) => {
    const settings = { permissions: { sandbox: true } };
    const world = await openWorld({ scripts: { main: [{ text: "OK" }] }, settings, env: { PATH } });
    return (await world.run(["doctor"])).stdout;
  };
  const [missing, refused] = await Promise.all([doctor("/nonexistent"), doctor(pathWithBwrap(REFUSED))]);
  expect(missing).toMatch(/! Sandbox .*bwrap is not on the PATH\n +Install the package bubblewrap/);
  expect(refused).toMatch(/! Sandbox .*No permissions to create new namespace.*\n +It needs/);
});

test("an untrusted project can switch it off, and not on", async () => {
  const permissionsWith = async (user: boolean) => {
    const files = { ".flotilla/config.yaml": `permissions: { sandbox: ${!user} }` };
    const world = await openWorld({ files, settings: { permissions: { sandbox: user } } });
    return (await world.run(["-p", "/permissions"])).stdout;
  };
  for (const text of await Promise.all([true, false].map(permissionsWith)))
    expect(text).toContain("permissions.sandbox is false");
});
