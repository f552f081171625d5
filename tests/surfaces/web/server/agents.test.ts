import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../../support/cli.ts";
import { serveWeb } from "../../../support/web.ts";
import { calling, delegating } from "../../../support/wired.ts";

const DRAFT = {
  description: 'Says: "it\'s fine" # really, in an <example> of C:\\new',
  prompt: "Be terse.\n---\nVery.",
  tools: ["read_file"],
  maxSteps: 7,
};

test("a saved agent reads back as it was written, works at once, and can be deleted", async () => {
  const main = [calling(delegating("w", { agent: "terse", background: false })), { text: "ok" }];
  const world = await openWorld({ scripts: { main, w: [{ text: "fine" }] } });
  const { call, newChat } = await serveWeb(world);
  const { say, command } = await newChat();
  await command({ type: "input", text: "/help" });
  const { body } = await call("PUT", "/agents/terse", { ...DRAFT, isNew: true });
  expect(body.agents.at(-1)).toMatchObject({ ...DRAFT, name: "terse", origin: "saved", warnings: [] });

  await say("go");
  const asked = world.server.requests.find(({ name }) => name === "w");
  expect([asked.system.includes("Be terse."), asked.tools.includes("create_file")]).toEqual([true, false]);

  expect((await call("PUT", "/agents/terse", { ...DRAFT, tools: [], isNew: false })).body.agents.at(-1).tools).toEqual(
    [],
  );
  expect((await call("DELETE", "/agents/terse")).body.agents.every(({ origin }) => origin === "built-in")).toBe(true);
});

test("no name leaves the folder or replaces another agent, and a wrong field is named", async () => {
  const world = await openWorld();
  const { call } = await serveWeb(world);
  for (const name of ["..%2fconfig", "a%2fb", "a.b", "a%00", "Big", "explore", "orchestrator", "x".repeat(65)])
    expect([400, 409], name).toContain((await call("PUT", `/agents/${name}`, { ...DRAFT, isNew: true })).status);
  for (const name of ["explore", "..%2fconfig.yaml", "none"]) {
    expect((await call("DELETE", `/agents/${name}`)).status).toBe(409);
    expect((await call("PUT", `/agents/${name}`, { ...DRAFT, isNew: false })).status).toBe(409);
  }
  const wrong = { description: " ", prompt: "x".repeat(300_000), tools: ["rm"], model: "best one", maxSteps: 0 };
  const causes = [/description/, /256 KB/, /no tool called rm/, /provider\/id/, /maxSteps/];
  for (const [index, [key, value]] of Object.entries(wrong).entries())
    expect((await call("PUT", "/agents/a", { ...DRAFT, [key]: value, isNew: true })).body.error.message).toMatch(
      causes[index],
    );
  expect(existsSync(join(world.home, ".flotilla/agents"))).toBe(false);
});

test("to edit a file that was written by hand keeps the rules that the form does not show", async () => {
  const world = await openWorld();
  const file = join(world.home, ".flotilla/agents/git.md");
  world.write(file, "\uFEFF---\r\nDescription: Old\r\ntools: Read, Bash(git diff:*)\r\ncolor: red\r\n---\r\nLook.");
  const { call } = await serveWeb(world);
  const { tools } = (await call("GET", "/agents")).body.agents.at(-1);
  await call("PUT", "/agents/git", { description: "New", prompt: "Look again.", tools, isNew: false });
  expect(world.read(file)).toBe(
    "---\ntools: Read, Bash(git diff:*)\ncolor: red\ndescription: New\n---\n\nLook again.\n",
  );
  const widened = await call("PUT", "/agents/git", { description: "New", prompt: "x", isNew: false });
  expect(widened.body.error.message).toContain(`Change them in ${file}`);
});

test("a copy of a built-in agent gets the requests that its original does, and has its links checked", async () => {
  const kinds = ["research", "answer"].flatMap((kind) => [kind, `my-${kind}`]);
  const main = [calling(...kinds.map((agent) => delegating("w", { agent, background: false }))), { text: "ok" }];
  const world = await openWorld({ scripts: { main, w: [{ text: "See https://example.invalid/made-up" }] } });
  const { call, newChat } = await serveWeb(world);
  for (const { name, description, prompt, tools } of (await call("GET", "/agents")).body.agents)
    if (kinds.includes(name))
      await call("PUT", `/agents/my-${name}`, { isNew: true, copyOf: name, description, prompt, tools });
  await (await newChat()).say("go");
  const asked = world.from("w").map(({ system, tools, told }) => [system, tools, /may read \d+ pages/.exec(told)?.[0]]);
  expect(new Set(asked.map((each) => JSON.stringify(each))).size).toBe(2);
  expect(asked.map(([, , limit]) => limit).filter(Boolean)).toEqual(["may read 5 pages", "may read 5 pages"]);
  expect(
    world
      .from("main")
      .at(-1)
      .told.match(/never seen.*made-up/g),
  ).toHaveLength(2);
});
