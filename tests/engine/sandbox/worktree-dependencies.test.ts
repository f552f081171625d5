// A worktree's dependencies in the real sandbox.
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { makeRepository } from "../../support/git.ts";
import { openFleet } from "../../support/library.ts";
import { useRealDisk, whyNoSandbox } from "./support.ts";

useRealDisk();

const reason = whyNoSandbox();
beforeEach(({ skip }) => skip(reason !== undefined, reason));

test("a check in a monorepo's package reads the dependencies above it, writes its cache, and plants nothing on the PATH", async () => {
  const files = {
    ".gitignore": "node_modules",
    "node_modules/dep/index.js": "",
    "app/node_modules/.bin/tool": "",
    "app/check.sh": "cat ../node_modules/dep/index.js && mkdir node_modules/.vite-temp && ! touch node_modules/.bin/ls",
  };
  const fleet = await openFleet({ w: ["ok"] }, { files, settings: { permissions: { sandbox: true } } });
  makeRepository(fleet);
  const cwd = join(fleet.cwd, "app");
  const session = await fleet.open({ cwd, env: { ...fleet.env, PATH: `${cwd}/node_modules/.bin:${fleet.env.PATH}` } });
  const agent = await session.delegate({ task: "@@w go", isolation: "worktree", check: "sh check.sh" });
  expect(await agent.result).toMatchObject({ status: "completed", reason: null });
});
