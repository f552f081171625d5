// One session on several terminals, and on none.

import { readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { fleetOf, openChat } from "../../support/chat.ts";
import { journalPath, stored } from "../../support/journal.ts";
import { count } from "../../support/library.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, inTurn } from "../../support/wired.ts";

const idOf = ({ world }) => stored(world.home, "session_started")[0].sessionId.slice(0, 8);
const socketOf = ({ world }) =>
  JSON.parse(readFileSync(join(dirname(journalPath(world.home)), "presence.json"), "utf8")).socket;
const isClosed = async ({ world }) => (await world.run(["sessions"])).stdout.includes("closed");

test("a terminal that attaches in mid-reply sees all of it once, and both can steer", async () => {
  const words = Array.from({ length: 200 }, (_, index) => `w${index}.`);
  const chat = await openChat({
    on: { go: { text: `${words.join("\u2028 \n\n")}\n\nfin`, gapMs: 10, ...fleetOf(1) } },
  });
  await chat.send("go");
  await chat.shows("w3.");
  const client = await chat.open(["attach", idOf(chat)]);
  await client.shows("Noted.");
  expect(client.all().match(/w\d+\./g)).toEqual(words);

  await client.send("/agents pause a1");
  await chat.shows("pausing a1");
  client.press("ctrl+d");
  expect(await client.exited).toBe(0);
  expect(client.screen()).toContain("The session goes on");
  await chat.send("still here");
  await chat.told("main", "still here");
});

test("a question shows on both, and the first answer closes the other", async () => {
  const chat = await openChat({ on: { go: calling(["ask_user", { question: "Sure?", options: ["Yes", "No"] }]) } });
  await chat.send("go");
  await chat.shows("Sure?");
  const client = await chat.open(["attach", idOf(chat)]);
  await client.shows("Enter choose");
  client.press("down", "enter");
  expect(await chat.hides("Enter choose")).not.toContain("asks");
  await chat.shows("Answer: No");
});

test("a client is told when the owner dies, and attaching again takes the session over", async () => {
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: inTurn(never, { text: "FINISHED" }) } });
  await chat.send("go");
  await chat.told("w1", "do your part");
  const client = await chat.open(["attach", idOf(chat)]);
  chat.child.kill("SIGKILL");
  expect(await client.exited).toBe(1);
  expect(client.screen()).toMatch(/has ended[\s\S]*flotilla -c/);
  await (await chat.open(["attach", idOf(chat)])).shows("FINISHED");
});

test("/detach lets a command finish, goes on with no terminal, and leaves no process behind", async () => {
  const last = held({ text: "FINISHED" });
  const command = "touch began; until [ -e go ]; do sleep 0.05; done; echo once >> log";
  const chat = await openChat({
    on: { go: fleetOf(1) },
    scripts: {
      w: [calling(["run_command", { command }]), calling(["ask_user", { question: "Sure?", options: ["Yes"] }]), last],
    },
    settings: { permissions: { mode: "all" } },
  });
  await chat.send("go");
  await eventually(() => chat.world.read("began") === "");
  await chat.send("/detach");
  await chat.shows("Detaching once");
  chat.world.write("go", "");
  expect(await chat.exited).toBe(0);
  expect(chat.screen()).toContain(`flotilla attach ${idOf(chat)}`);
  expect((await chat.told("w1", "exit code 0")).told).not.toContain("unknown");

  const back = await chat.open(["-c"]);
  await back.shows("Enter choose");
  back.press("enter");
  await last.reached;
  await back.send("/detach");
  await back.exited;
  last.release();
  expect(count((await chat.told("main", "FINISHED")).told, "FINISHED")).toBe(1);
  await eventually(() => isClosed(chat));
  expect(chat.world.read("log")).toBe("once\n");
});

test("the socket is private, and neither nonsense nor a client that never reads holds the session up", async () => {
  const chat = await openChat({ on: { go: { text: `${"word ".repeat(2000)}THE-END` } } });
  const socket = socketOf(chat);
  expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700);
  const clients = ["nonsense\n", "null\n", '{"id":1,"command":{"type":"message"}}\n', '{"id":1,"watch":{}}\n'].map(
    (line) => {
      const client = connect(socket).on("error", () => {});
      client.write(line);
      return client;
    },
  );
  await chat.send("go");
  await chat.shows("THE-END");
  chat.press("ctrl+d");
  expect(await chat.exited).toBe(0);
  expect(() => statSync(dirname(socket))).toThrow("ENOENT");
  for (const client of clients) client.destroy();
});

test("a terminal that is attached stays with a session that its owner detaches, and -c -p sees it out", async () => {
  const last = held({ text: "FINISHED" });
  const chat = await openChat({ on: { go: fleetOf(1) }, scripts: { w: [last] } });
  await chat.send("go");
  await last.reached;
  const client = await chat.open(["attach", idOf(chat)]);
  await chat.send("/detach");
  expect(await chat.exited).toBe(0);
  await client.shows("has moved");
  const script = chat.world.start(["-c", "-p", "--json"]);
  await eventually(() => script.stdout);
  last.release();
  await client.shows("FINISHED");
  expect(await script.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('"result":"FINISHED"') });
  client.press("ctrl+d");
  await eventually(() => isClosed(chat));
});
