// What can be known of workers with no server. The rest is in tests/workers.
import { expect, test } from "vitest";
import { stricterOf } from "../../../src/engine/policy/index.ts";
import { openFleet } from "../../support/library.ts";
import { openWired } from "../../support/wired.ts";

test("remote work is refused with the way out, until the setting and the SDK are there", async () => {
  const { session } = await openFleet({});
  await expect(session.delegate({ task: "x", remote: true })).rejects.toThrow(
    "No workers are configured. Add the workers setting",
  );
  await expect(session.map({ task: "x", items: ["a"], remote: true })).rejects.toThrow("No workers are configured");
  const { session: configured } = await openFleet({}, { settings: { workers: { store: "/nowhere" } } });
  await expect(configured.delegate({ task: "x", remote: true })).rejects.toThrow(
    "exists only in this process, so no worker has it",
  );
});

test("the tools offer `remote` only with the setting", async () => {
  for (const [settings, count] of [
    [{}, 0],
    [{ workers: { store: "/nowhere" } }, 2],
  ] as const) {
    const { session, server } = await openWired({ scripts: { main: [{ text: "ok" }] }, settings });
    await session.send("go");
    expect(JSON.stringify(server.requests[0].body).split('"remote"').length - 1).toBe(count);
  }
});

test.each([
  [{ store: "relative/folder" }, "workers.store must be a folder's whole path"],
  [{ address: "http://temporal:7233" }, "workers.address must be a host and a port"],
  [{ lostAfter: "30" }, "workers.lostAfter must be a time with its unit"],
])("the setting %j is refused", async (workers, error) => {
  await expect(openFleet({}, { settings: { workers } })).rejects.toThrow(error);
});

test("an allow rule holds on a worker only as far as both sides allow it", () => {
  const rules = (mode, ...allow: string[]) => ({ mode, allow, importedAllow: [], ask: [], deny: [], sandbox: true });
  const session = rules("auto", "run_command(npm *)", "edit_file(./*.md)", "fetch_url", "run_command(make)");
  const worker = rules("ask", "run_command(npm test*)", "edit_file(./docs/a.md)", "fetch_url(example.test)");
  expect(stricterOf(session, worker)).toEqual(rules("ask", "run_command(npm test*)", "fetch_url(example.test)"));
  expect(stricterOf(rules("all"), worker)).toEqual(worker);
});
