import { expect, test } from "vitest";
import { fleetOf, openChat } from "../../support/chat.ts";
import { CLI, openWorld } from "../../support/cli.ts";
import { count } from "../../support/library.ts";
import { openTerminal, type Terminal } from "../../support/terminal.ts";
import { eventually, never } from "../../support/wait.ts";
import { calling, inTurn } from "../../support/wired.ts";

function expectRestored({ emulator, seen }: Terminal) {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes).toMatchObject({ bracketedPasteMode: false, wraparoundMode: true });
  expect(seen.bytes.lastIndexOf("\x1b[?25h")).toBeGreaterThan(seen.bytes.lastIndexOf("\x1b[?25l"));
}

test("quitting with agents at work says how to go on, and -c does", async () => {
  const w = inTurn(calling(["list_dir", {}]), never, { text: "FINISHED" });
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w } });
  await chat.send("go");
  await chat.shows("Noted.");
  await eventually(() => chat.from("w1").length === 2);
  chat.press("ctrl+c");
  await chat.shows("Press Ctrl+C again");
  chat.press("ctrl+c");
  expect(await chat.exited).toBe(0);
  expect(chat.screen()).toMatch(/Noted\.\n\n1 agent had not finished.*\n {2}flotilla -c .*$/);
  expectRestored(chat);

  const next = await chat.open(["-c"]);
  await next.shows(/› go[\s\S]*a1 started[\s\S]*a1 completed.*\n {2}FINISHED/);
  expect(chat.from("w1").map(({ step }) => step)).toEqual([0, 1, 1]);
});

test("a question outlives a quit", async () => {
  const chat = await openChat({ on: { go: calling(["ask_user", { question: "Sure?", options: ["Yes"] }]) } });
  await chat.send("go");
  await chat.shows("Sure?");
  chat.press("ctrl+d");
  await chat.exited;
  const next = await chat.open(["-c"]);
  await next.shows("Enter choose");
  next.press("enter");
  await chat.told("main", "Answer: Yes");
});

test("a session in which nothing happened is not kept, and --resume offers the others", async () => {
  const chat = await openChat();
  await chat.world.json("EARLIER-TALK");
  chat.press("ctrl+d");
  await chat.exited;
  expect(count((await chat.world.run(["sessions"])).stdout.trim(), "\n")).toBe(1);

  const picker = openTerminal(chat.world, ["--resume"]);
  await picker.shows("❯ EARLIER-TALK");
  picker.press("enter");
  await picker.shows(/› EARLIER-TALK\n\n● Noted\./);
});

test.each(["SIGTERM", "SIGHUP", "SIGINT"])("%s in the viewer restores the terminal", async (signal) => {
  const chat = await openChat({ on: { go: fleetOf(1) } });
  await chat.send("go");
  await chat.shows("Noted.");
  chat.type("1");
  await chat.shows("Steer a1");
  chat.child.kill(signal);
  expect(await chat.exited).toBe(130);
  expectRestored(chat);
  expect(chat.screen()).toContain("flotilla -c");
});

test("an uncaught error restores the terminal, and can be read", async () => {
  const fault = "process.on('SIGUSR2',()=>{throw(Error('planted'))})";
  const chat = await openChat({ terminal: { env: { NODE_OPTIONS: `--import=data:text/javascript,${fault}` } } });
  chat.press("ctrl+o");
  await chat.shows("Esc back");
  chat.child.kill("SIGUSR2");
  expect(await chat.exited).toBe(1);
  expectRestored(chat);
  expect(chat.all()).toContain("Error: planted");
});

test("a session that is open elsewhere is refused", async () => {
  const chat = await openChat();
  await chat.send("hello");
  await chat.shows("Noted.");
  const second = openTerminal(chat.world, ["-c"]);
  expect(await second.exited).toBe(1);
  expect(second.screen()).toMatch(/already open/);
});

test("Ctrl+Z hands the terminal back to the shell, and fg goes on", async () => {
  const world = await openWorld({ scripts: { main: [{ text: "Back again." }] } });
  const shell = openTerminal(world, [], { program: ["bash", "--norc"], env: { PS1: "shell> " } });
  await shell.shows("shell>");
  await shell.send(`${process.execPath} ${CLI}`);
  await shell.shows("big ·");
  shell.press("ctrl+z");
  await shell.shows(/Stopped[\s\S]*shell>$/);
  await shell.send("fg");
  await shell.shows("big ·");
  await shell.send("hello");
  await shell.shows("Back again.");
  shell.press("ctrl+d");
  await shell.shows(/shell>$/);
  await shell.send("stty -a | grep -o '.icanon'; exit");
  await shell.exited;
  expect(shell.screen()).toMatch(/^ icanon/m);
});

test("with no terminal, it points to -p", async () => {
  expect(await (await openWorld()).run(["hello"])).toMatchObject({ code: 2, stderr: expect.stringContaining("-p") });
});
