import { expect, test } from "vitest";
import { sending, serve } from "../../../engine/web/site.ts";
import { expectAccessible, gone, openApp, openPage, shows, useBrowser } from "../../../support/browser.ts";
import { fleetOf, openChat } from "../../../support/chat.ts";
import { held, never } from "../../../support/wait.ts";
import { serveWeb } from "../../../support/web.ts";
import { billed, calling, delegating, inTurn, reading } from "../../../support/wired.ts";

useBrowser();

test("a card opens to its task, timeline, files and result, and takes steering and controls", async () => {
  const writing = held(calling(["create_file", { path: "b.txt", content: "fresh\n" }]));
  const { page, card, chat, say, click, unfold, told } = await openApp({
    on: { go: calling(delegating("w"), delegating("broken")) },
    scripts: { w: inTurn(writing, never, { text: "All **done**." }), broken: [{ fault: "no-credit" }] },
  });
  const a1 = card("a1");
  const steer = a1.getByRole("textbox", { name: "Steer a1" });
  await say("go");
  await shows(a1, /a1 job w general-purpose Running Thinking 0 actions · \d+ tokens · \d+s/);
  await shows(page.getByRole("main"), "Waiting for a1");
  expect(await chat.innerText()).not.toContain("Delegate");

  await unfold("a1");
  await shows(a1, "Task @@w do your part");
  await steer.fill("mind the gap");
  await steer.press("Enter");
  await shows(a1, "mind the gap Will be read");
  await click("Pause", a1);
  await shows(a1, "Pauses at the end of this step");
  writing.release();
  await shows(a1, "Paused", "1 action ·", "Activity Write b.txt +1", "Files b.txt +1 1 + fresh");
  await click("Resume", a1);
  await told("w", "mind the gap");

  // Focus is handed on only if it came by keyboard, which in Firefox a script's does not.
  await a1.getByRole("button", { name: "Stop", exact: true }).press("Shift+Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(a1, "Stopped");
  await steer.and(page.locator(":focus")).waitFor();
  await steer.fill("one more thing");
  await click("Resume", a1);
  await told("w", "one more thing");
  await shows(a1, "Completed", "Task @@w do your part", "Result All done.");

  await unfold("a2");
  await shows(card("a2"), "Failed", /Error .*credit/i);
});

test("nested agents stand under their parent, and the chart draws each against time", async () => {
  const { page, card, say, click } = await openApp({
    on: { go: fleetOf(1, "boss") },
    scripts: { boss: [calling(delegating("w1"), delegating("w2")), calling(["wait_agents", {}]), never] },
    settings: { subagents: { maxConcurrent: 1, maxDepth: 2 } },
  });
  await say("go");
  await shows(card("a1").locator(".."), /a1 job boss1 .*Waiting for a2, a3.* a2 job w1 .*Running.* a3 job w2 .*Queued/);
  expect(await page.getByRole("article").count()).toBe(3);

  await click(/^Fleet/);
  const lanes = page.getByRole("list", { name: "Agents against time" }).getByRole("listitem");
  for (const [index, name] of [
    /running/,
    /running .*waiting/,
    /queued .*running/,
    /^Queued. So far: queued [^,]*$/,
  ].entries())
    await lanes.nth(index).getByRole("img", { name }).waitFor();
  await click("Stop all");
  await shows(card("a3"), "Stopped");
  await lanes.nth(2).click();
  await shows(page.getByRole("region", { name: "Agent a2" }), "Task @@w1 do your part");
});

test("/bg current turns the main agent's turn into a card, and frees the chat", async () => {
  const slow = held({ text: "Late answer." });
  const { page, card, chat, say } = await openApp({ on: { slowly: slow } });
  await say("think slowly");
  await slow.reached;
  await say("/bg current");
  await shows(card("a1"), "Running");
  await say("/agents view a1");
  slow.release();
  await shows(page.getByRole("region", { name: "Agent a1" }), "Result Late answer.");
  await shows(chat, /think slowly.* a1 .*Completed/);
});

test("a message's details count its own agents, searches, pages, tokens and cost", async () => {
  const results = JSON.stringify({ results: [{ url: "https://tides.example/", title: "Tides", content: "The sea." }] });
  const { url } = await serve({
    "/page": sending("The moon pulls the sea."),
    "*": sending(results, "application/json"),
  });
  const search = (query: string): [string, object] => ["web_search", { query }];
  const { chat, say, world } = await openApp({
    wire: "anthropic",
    settings: { search: { provider: "searxng", baseUrl: url }, fetch: { allowHosts: ["127.0.0.1"] } },
    on: { go: calling(delegating("r1", { background: false }), delegating("r2", { background: false })) },
    scripts: {
      r1: [calling(search("tides"), search("moon"), ["fetch_url", { url: `${url}/page` }]), { text: "Found." }],
      r2: [calling(search("sea")), { text: "Found." }],
    },
  });
  const details = chat.getByRole("button", { name: "Details" });
  await say("go");
  await details.click();
  const { inputTokens, outputTokens } = billed(world.server.requests);
  const first = `Sub-agents dispatched 2 Web searches 3 Pages read 1 Tokens ${(inputTokens + outputTokens).toLocaleString("en")} Cost $0.0`;
  await shows(chat, first, `${url}/page`);
  await say("thanks");
  await details.nth(1).click();
  await shows(chat, first, "Sub-agents dispatched 0 Web searches 0 Pages read 0");
});

test("questions and approvals name their agent, and take a button or words", async () => {
  const { page, card, question, sessions, say, click, told, world } = await openApp({
    attached: true,
    settings: { permissions: { mode: "ask" } },
    on: { go: fleetOf(1) },
    scripts: {
      w: [
        calling(["create_file", { path: "b.txt", content: "fresh\n" }]),
        calling(["run_command", { command: "touch c.txt" }]),
        calling(["ask_user", { question: "Which colour?", options: ["red", "blue"] }]),
        calling(["ask_user", { question: "Which size?" }]),
        never,
      ],
    },
  });
  await say("go");
  await shows(question, "a1 (general-purpose: job w1) needs your approval", "+ fresh");
  await shows(card("a1"), "Needs you");
  await shows(sessions, "Needs you");
  await expect.poll(() => page.title()).toMatch(/^\(1\) /);
  await click("Yes, once");

  await shows(question, "touch c.txt");
  expect(world.read("b.txt")).toBe("fresh\n");
  await question.getByRole("textbox").fill("not now");
  await click("Refuse");
  await told("w1", "not now");

  await click("blue");
  await shows(question, "Which size?");
  await question.getByRole("textbox").fill("enormous");
  await page.keyboard.press("Enter");
  expect((await told("w1", "enormous")).told).toContain("blue");
  await gone(question);
  await page.getByRole("textbox", { name: "Message" }).and(page.locator(":focus")).waitFor();
});

test("work begun in the terminal is steered from the browser, and both show its questions and its result", async () => {
  const first = held(calling(reading("a.txt")));
  const ask = (question: string) => calling(["ask_user", { question, options: ["port", "starboard"] }]);
  const terminal = await openChat({
    files: { "a.txt": "text" },
    on: { go: fleetOf(1) },
    scripts: {
      w: [
        first,
        ask("Which side?"),
        ask("And now?"),
        ({ told }) => ({ text: told.includes("go north") ? "Went north." : "Lost." }),
      ],
    },
  });
  await terminal.send("go");
  const { card, question, sessions, click, unfold } = await openPage((await serveWeb(terminal.world)).link);
  await shows(sessions, "go now workspace Working");
  await sessions.getByRole("link").click();
  await unfold("a1");
  await card("a1").getByRole("textbox").fill("go north");
  await click("Steer");
  await shows(card("a1"), "go north Will be read");
  first.release();

  await terminal.shows("Which side?");
  await click("starboard");
  await terminal.shows("You answered a1: starboard");
  await shows(question, "And now?");
  await terminal.shows(/And now\?[\s\S]*Enter choose/);
  terminal.press("enter");
  await gone(question);

  await terminal.shows("Went north.");
  await shows(card("a1"), "Result Went north.");
});

test("a card shows its check, and all of an agent's changes, which can be undone there", async () => {
  const w = [calling(["edit_file", { path: "a.txt", old_text: "one", new_text: "ONE" }]), { text: "ok" }];
  const go = calling(delegating("w", { check: "cat a.txt" }));
  const { page, say, card, unfold, click, world, chat } = await openApp({
    attached: true,
    on: { go },
    scripts: { w },
    files: { "a.txt": "one\n" },
  });
  await say("go");
  await shows(card("a1"), "Completed");
  await say("/agents diff a1 ");
  await shows(chat.getByRole("status"), /a\.txt.*one.*ONE/);
  await unfold("a1");
  await shows(card("a1"), "cat a.txt passed (exit code 0)", /Files a\.txt.*one.*ONE/);
  await click("Review or undo");
  await shows(page.getByRole("dialog"), /a\.txt.*one.*ONE/);
  await expectAccessible(page);
  await click("Undo these changes");
  await shows(card("a1"), "Undid the changes");
  expect(world.read("a.txt")).toBe("one\n");
});
