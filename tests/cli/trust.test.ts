import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { openTerminal } from "../support/terminal.ts";
import { pick, quit } from "./steps.ts";

const FILE = ".flotilla/config.yaml";
const QUESTION = "need your trust";
const IGNORED = /ignored\s+until\s+you\s+run/;
const allowing = (...commands: string[]) =>
  JSON.stringify({ permissions: { allow: commands.map((command) => `run_command(${command})`) } });
const project = () => openWorld({ files: { [FILE]: allowing("make") }, scripts: { main: [{ text: "Hello." }] } });

async function chat(world: Parameters<typeof openTerminal>[0], choice?: string, args: string[] = []) {
  const terminal = openTerminal(world, args);
  if (choice) await pick(terminal, choice);
  expect(await quit(terminal)).toBe(0);
  return terminal.all();
}

test("a yes holds until the settings change", async () => {
  const world = await project();
  const first = await chat(world, "Yes");
  expect(first).toContain("permissions.allow: run_command(make)");
  expect(first).not.toMatch(IGNORED);
  expect(await chat(world)).not.toContain(QUESTION);
  world.write(FILE, allowing("make", "curl *"));
  expect(await chat(world, "Not now")).toContain("(new) permissions.allow: run_command(curl *)");
});

test("a no is remembered, and flotilla trust still overrules it", async () => {
  const world = await project();
  await chat(world, "No ");
  const second = await chat(world);
  expect(second).not.toContain(QUESTION);
  expect(second).toMatch(IGNORED);
  await world.run(["trust"]);
  expect(await chat(world)).not.toMatch(IGNORED);
});

test("an Enter typed ahead decides nothing, and Esc leaves", async () => {
  const world = await project();
  const hasty = openTerminal(world);
  hasty.press("enter", "enter");
  await hasty.shows(QUESTION);
  hasty.press("enter");
  await hasty.shows(IGNORED);
  const next = openTerminal(world);
  await next.shows("Enter choose");
  next.press("escape");
  expect(await next.exited).toBe(130);
});

test("what is written while the question stands is not trusted", async () => {
  const world = await project();
  const terminal = openTerminal(world);
  await terminal.shows(QUESTION);
  world.write(FILE, allowing("*"));
  await pick(terminal, "Yes");
  await terminal.shows(IGNORED);
});

test("control codes in a value are spelled out, and a key is not shown", async () => {
  const providers = { own: { baseUrl: "http://127.0.0.1/\x1b]hidden\x07v1", apiKey: "sk-of-the-project" } };
  const terminal = openTerminal(await openWorld({ files: { [FILE]: JSON.stringify({ providers }) } }));
  expect(await terminal.shows("Enter choose")).toContain("http://127.0.0.1/\\u{1b}]hidden\\u{7}v1");
  expect(terminal.seen.bytes).not.toContain("sk-of-the-project");
});

test("--resume asks about the session's workspace, and not the current folder", async () => {
  const world = await project();
  const { sessionId } = await world.json("Hi");
  world.write(`../other/${FILE}`, allowing("unrelated"));
  const shown = await chat({ ...world, cwd: `${world.cwd}/../other` }, "Yes", ["--resume", sessionId]);
  expect(shown).toContain("run_command(make)");
  expect(shown).not.toContain("unrelated");
  expect(shown).not.toMatch(IGNORED);
});
