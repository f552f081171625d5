// AGENTS.md and CLAUDE.md.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { calling, delegating } from "../../support/wired.ts";

const scripts = { main: [calling(delegating("w", { background: false })), { text: "ok" }], w: [{ text: "done" }] };

test("every agent gets those from the repository's root down to the workspace", async () => {
  const files = {
    "../AGENTS.md": "ABOVE-THE-ROOT",
    ".git/HEAD": "",
    "AGENTS.md": "\ufeffAT-THE-ROOT\r\n",
    "CLAUDE.md": "PASSED-OVER",
    "app/CLAUDE.md": "IN-THE-APP",
    "app/deeper/AGENTS.md": "BELOW",
  };
  const world = await openWorld({ scripts, files });
  // As the sandbox leaves it while a command runs there.
  mkdirSync(join(world.cwd, "app/.git"));
  await world.json("go", "--cwd", "app");
  expect(world.server.requests.map(({ system }) => system.match(/\b[A-Z]+(-[A-Z]+)+|BELOW/g))).toEqual(
    Array(3).fill(["AT-THE-ROOT", "IN-THE-APP"]),
  );
});

test("a long one is cut to the context window, with a warning", async () => {
  const world = await openWorld({
    scripts,
    files: { "AGENTS.md": "rule\n".repeat(20_000) },
    provider: { contextWindow: 8000 },
  });
  expect(await world.json("go")).toMatchObject({ code: 0, stderr: expect.stringContaining("AGENTS.md is too long") });
  expect(world.server.requests[0].system).toContain("[Cut. Read the file for the rest.]");
});

test("one that links out of the project, or is denied, is not sent", async () => {
  const world = await openWorld({ scripts, files: { "../secret": "hunter2" } });
  symlinkSync("../secret", join(world.cwd, "AGENTS.md"));
  expect((await world.json("go")).stderr).toContain("links to a file outside the project");
  const denied = await openWorld({
    scripts,
    files: { "AGENTS.md": "hunter2" },
    settings: { permissions: { deny: ["read_file(*.md)"] } },
  });
  await denied.json("go");
  expect(JSON.stringify([world, denied].map(({ server }) => server.requests))).not.toContain("hunter2");
});
