import { join } from "node:path";
import { openSession } from "flotilla-agents";
import type { Request } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { bodyOf, exposeBodies, gone, holds, openApp, openPage, shows, useBrowser } from "../../../support/browser.ts";
import { fleetOf, openChat } from "../../../support/chat.ts";
import { openWorld } from "../../../support/cli.ts";
import { never } from "../../../support/wait.ts";
import { serveWeb } from "../../../support/web.ts";
import { calling, inTurn } from "../../../support/wired.ts";

useBrowser();

test("a reload and a killed server in mid-run lose nothing", async () => {
  const { page, card, chat, box, say, unfold, world, web } = await openApp({
    on: { go: fleetOf(1) },
    scripts: {
      w: inTurn(
        calling(["create_file", { path: "b.txt", content: "fresh" }]),
        { text: "So far so good", fault: "stall" },
        { text: "Finished." },
      ),
    },
  });
  const steer = card("a1").getByRole("textbox");
  await say("go");
  await unfold("a1");
  await shows(card("a1"), "So far so");
  await steer.fill("half a steer");
  await box.fill("half a message");

  await page.reload();
  await shows(card("a1"), "Write b.txt", "So far so");
  await holds(steer, "half a steer");
  await holds(box, "half a message");

  web.run.child.kill("SIGKILL");
  await shows(page.getByRole("main"), "The connection to Flotilla is lost");
  await box.press("Enter");
  await shows(page.getByRole("alert"), "Flotilla does not answer");
  await holds(box, "half a message");

  await serveWeb(world, web.link.port);
  await shows(card("a1"), "Completed", "1 action ·", "Result Finished.");
  await box.press("Enter");
  await shows(chat, "half a message Noted.");
});

test("a message whose answer is lost arrives once, however often it is sent", async () => {
  await exposeBodies();
  const { page, chat, card, box, say, click, unfold, from } = await openApp({
    scripts: { w: () => ({ text: "Done." }) },
  });
  const keys: string[] = [];
  await page.route("**/commands", async (route) => {
    const postData = bodyOf(route.request());
    keys.push(JSON.parse(postData).key);
    // The first never leaves. The second arrives, and its answer is lost.
    if (keys.length === 2) await route.fetch({ postData });
    await route.abort();
  });
  await say("only once");
  await page.getByRole("alert").waitFor();
  await page.reload();
  await holds(box, "only once");
  await box.press("Enter");
  await shows(chat, "only once Noted.");
  await holds(box, "");
  await gone(page.getByRole("alert"));
  expect(keys).toEqual([expect.any(String), keys[0]]);
  expect(from("main")).toHaveLength(1);

  await page.unrouteAll();
  await say("/bg: @@w begin");
  await shows(card("a1"), "Completed");
  await unfold("a1");
  // It is held back until the page has been reloaded and has sent it again.
  const held: Request[] = [];
  await page.route("**/commands", (route) => held.push(route.request()), { times: 1 });
  await card("a1").getByRole("textbox").fill("follow up");
  await click("Follow up");
  await expect.poll(() => held.length).toBe(1);
  const [url, headers, body] = [held[0].url(), held[0].headers(), bodyOf(held[0])];
  await page.reload();
  await shows(card("a1").getByRole("alert"), "it will not arrive twice");
  await click("Follow up");
  await shows(card("a1"), "Completed", "Run 2");
  const late = await fetch(url, { method: "POST", headers: { authorization: headers.authorization }, body });
  expect((await late.json()).text).toContain("not carried out again");
});

test("work that a terminal left unfinished waits to be continued", async () => {
  const terminal = await openChat({ on: { go: fleetOf(1) }, scripts: { w: inTurn(never, { text: "Finished." }) } });
  await terminal.send("go");
  await terminal.told("w1", "do your part");
  const { card, sessions, click } = await openPage((await serveWeb(terminal.world)).link);
  await sessions.getByRole("link").click();
  await shows(card("a1"), "Running");

  terminal.child.kill("SIGTERM");
  await shows(card("a1"), "Unfinished");
  await shows(sessions, "Unfinished");
  expect(terminal.from("w1")).toHaveLength(1);
  await click("Continue");
  await shows(card("a1"), "Completed");
});

test("a closed session whose agents are paused counts them, and is not taken for unfinished", async () => {
  const world = await openWorld({ scripts: { w: never } });
  const session = await openSession({ home: join(world.home, ".flotilla"), cwd: world.cwd, env: world.env });
  await session.command("/agents set max 1");
  for (const name of ["w1", "w2"]) await session.command(`/bg: @@${name} work`);
  await session.command("/agents pause all");
  await session.close();
  const { page, sessions, click } = await openPage((await serveWeb(world)).link);
  await sessions.getByRole("link").click();
  await shows(page.locator(".progress"), /\d paused/);
  await click("Changes");
  await shows(page.getByRole("dialog"), "changed no file");
});

test("a job that ends while the page is away is reported once", async () => {
  const { page, chat, web } = await openApp({ attached: true });
  await shows(chat, "What should the fleet work on?");
  const address = page.url();
  const command = (body: object) => web.call("POST", `${new URL(address).pathname}/commands`, body);
  await page.goto(`${web.link.origin}/agents`);
  await command({ type: "input", text: "/bg echo far away" });
  await command({ type: "settle", job: "j1" });
  await page.goto(address);
  await shows(chat, "Job j1: echo far away (exit code 0) far away");
  await page.reload();
  await page.getByRole("textbox").fill("/bg echo near");
  await page.keyboard.press("Enter");
  await shows(chat, "Job j2: echo near (exit code 0) near");
  expect(await chat.getByText("Job j1:").count()).toBe(1);
});

test("each tab has a new chat of its own", async () => {
  const { page, chat, box, say, web } = await openApp();
  await box.waitFor();
  const other = await page.context().newPage();
  await other.goto(web.link.origin);
  await other.getByRole("textbox", { name: "Message" }).fill("second errand");
  await say("first errand");
  await shows(chat, "first errand Noted.");
  await other.keyboard.press("Enter");
  const otherChat = other.getByRole("region", { name: "Conversation" });
  await shows(otherChat, "second errand Noted.");
  expect(await otherChat.innerText()).not.toContain("first errand");
});

test("tabs of one session keep their own drafts and unconfirmed messages, and a closed tab's are inherited", async () => {
  await exposeBodies();
  const { page, chat, box, say, from } = await openApp();
  await say("hello");
  await shows(chat, "Noted.");
  await page.waitForURL(/sessions/);
  const address = page.url();
  async function openTab() {
    const tab = await page.context().newPage();
    await tab.goto(address);
    return tab.getByRole("textbox", { name: "Message" });
  }
  const keys: string[] = [];
  await page.context().route("**/commands", (route) => {
    const { text, key } = JSON.parse(bodyOf(route.request()));
    return text === "unconfirmed" && keys.push(key) === 1 ? route.abort() : route.continue();
  });
  onTestFinished(() => page.context().unrouteAll());
  await say("unconfirmed");
  await page.getByRole("alert").waitFor();

  const second = await openTab();
  await second.pressSequentially("from the second");
  await second.press("Enter");
  await shows(chat, "from the second Noted.");
  await page.reload();
  await holds(box, "unconfirmed");
  await shows(page.getByRole("alert"), "Flotilla does not answer");

  await second.fill("still open");
  await page.close();
  // The browser takes a moment to notice that the page has gone.
  await expect.poll(() => second.page().evaluate("navigator.locks.query().then(({ held }) => held.length)")).toBe(1);
  const third = await openTab();
  await holds(third, "unconfirmed");
  await third.press("Enter");
  await shows(third.page().getByRole("region", { name: "Conversation" }), "unconfirmed Noted.");
  expect(keys).toEqual([expect.any(String), keys[0]]);
  expect(from("main")).toHaveLength(3);
  await second.page().reload();
  await holds(second, "still open");
});
