import { expect, test } from "vitest";
import { serve } from "../../../engine/web/site.ts";
import { gone, holds, offers, openApp, shows, useBrowser } from "../../../support/browser.ts";
import { never } from "../../../support/wait.ts";
import { calling, inTurn, reading } from "../../../support/wired.ts";

useBrowser();

test("a chat streams, takes text meanwhile, can be interrupted, and shows Markdown, calls and diffs", async () => {
  const definitions = "[1]: https://a.example/\n[b]: docs/b.md\n[2]: https://uncited.example/";
  const edit = ["edit_file", { path: "a.txt", old_text: "old", new_text: "new" }] as const;
  const { page, chat, box, say, click, told } = await openApp({
    attached: true,
    files: { "a.txt": "old\n" },
    scripts: {
      main: inTurn(
        {
          text: `Half of a [thought][1], see [b].\n\n${"More. ".repeat(8)}\n\n${definitions}\n\nAnd so on`,
          fault: "stall",
          gapMs: 10,
        },
        calling(reading("a.txt")),
        calling([...edit], ["run_command", { command: "echo ran-it" }]),
        { text: "## Done\n\n- **bold** &amp; `a<b`\n\n| x |\n|---|\n| cell |\n\n```js\nconst n = 1;\n```" },
      ),
    },
  });
  await say("begin");
  await shows(chat, "Half of a thought, see [b].", "More. [b]: docs/b.md [2]: https://uncited.example/");
  expect(await chat.getByRole("link", { name: "thought" }).getAttribute("href")).toBe("https://a.example/");
  await say("and also this");
  await shows(chat, "and also this Will be read at the next step");
  await box.press("Escape");
  await shows(chat, "Stopped");
  await told("main", "and also this");

  await chat.getByRole("heading", { name: "Done" }).waitFor();
  await shows(
    chat,
    "Read a.txt",
    "Edit a.txt +1 −1",
    "1 - old 1 + new",
    /Run echo ran-it ran-it/,
    "bold & a<b",
    "const n = 1;",
  );
  await chat.getByRole("cell", { name: "cell" }).waitFor();
  await click("Read a.txt");
  await shows(chat, /Read a\.txt .*old Edit/);
  await gone(page.getByRole("button", { name: "Interrupt" }));

  await box.press("ArrowUp");
  await holds(box, "and also this");
});

test("slash commands and files complete, menus open, and a mistake stays in the box", async () => {
  const { page, chat, box, say, click, from, told } = await openApp({
    attached: true,
    files: { "src/ferry.js": "", "team.md": "" },
  });
  await box.fill("see @fer");
  await page.getByRole("option", { name: "src/ferry.js" }).waitFor();
  await box.press("Tab");
  await holds(box, "see @src/ferry.js ");

  await box.fill("see  and say");
  await box.press("Home");
  for (const _ of "see ") await box.press("ArrowRight");
  await page.keyboard.type("@fer");
  await page.getByRole("option", { name: "src/ferry.js" }).waitFor();
  await box.press("ArrowDown");
  await box.press("Enter");
  await page.keyboard.type("first ");
  await holds(box, "see @src/ferry.js first and say");

  await say("/h");
  await shows(page.getByRole("alert"), "There is no command /h.");
  await say("/hel");
  await holds(box, "/help");
  await box.press("Enter");
  await shows(chat, "/agents steer <id> <text>");
  await box.fill("/co");
  await box.press("ArrowUp");
  await box.press("Enter");
  await chat.getByText("/cost", { exact: true }).waitFor();
  await say("/nope");
  await shows(page.getByRole("alert"), "There is no command /nope");
  await holds(box, "/nope");
  await page.keyboard.type("/co");
  await holds(box, "/co");

  await page.getByRole("combobox", { name: "Mode", exact: true }).selectOption("fast");
  await holds(page.getByRole("combobox", { name: "Mode", exact: true }), "fast");
  await say("/mode");
  await shows(chat, "Mode: fast.");
  expect(from("main")).toEqual([]);

  await box.fill("cc @team");
  await page.getByRole("option", { name: "team.md" }).waitFor();
  await box.press("Enter");
  await told("main", "cc @team");
  await shows(chat, "cc @team Noted.");

  const dialog = page.getByRole("dialog");
  for (const close of [() => page.keyboard.press("Escape"), () => click("Close"), () => click(/^local\/big/, dialog)]) {
    await say("/model");
    await dialog.waitFor();
    await close();
    await gone(dialog);
    await page.keyboard.type("typed");
    await holds(box, "typed");
  }

  await say("/reset");
  await click("Yes, reset");
  await gone(chat.getByText("Noted."));
  const before = page.url();
  await say("/new");
  await page.waitForURL((url) => url.href !== before);
});

test("the modes say how many agents they would run in this session", async () => {
  const { page, chat, say, web, world } = await openApp({ settings: { subagents: { maxConcurrent: "auto" } } });
  const picker = page.getByRole("combobox", { name: "Mode", exact: true });
  await picker.focus();
  await offers(picker, /Standard: 2 agents.*Fast: 5 agents.*Max: 4 agents/);
  await say("hello");
  await page.waitForURL(/sessions/);
  await shows(chat, "Noted.");
  await gone(page.getByRole("button", { name: "Interrupt" }));
  await web.call("POST", `${new URL(page.url()).pathname}/commands`, { type: "computer", folder: world.cwd });
  await offers(picker, /Standard: 5 agents.*Fast: 5 agents.*Max: 5 agents/);
  await say("/agents set max 1");
  await offers(picker, /Standard: 1 agent .*Fast: 1 agent .*Max: 1 agent .*No mode: 1 agent /);
});

test("a failed turn says why, and can be tried again", async () => {
  const { page, chat, say, click } = await openApp({
    scripts: { main: inTurn({ fault: "no-credit" }, { text: "Back." }, never) },
  });
  await say("hello");
  await shows(page.getByRole("alert"), /Failed: .*credit/i);
  await click("Try again");
  await shows(chat, "Back.");
});

test("text from a model or a file is never live", async () => {
  const { url, hits } = await serve({});
  const markup = `<img src="${url}/tag.png" onerror="window.ran=1"><script>window.ran=1</script>`;
  const text = [
    markup,
    `Inline <b onclick="x">tag</b> ![picture](${url}/image.png) [page](${url}/page)`,
    "[one](javascript:window.ran=1) [two](JaVa&#83;cript:window.ran=1) [three](data:text/html,x) [four](/api/sessions) <javascript:x>",
    `${">".repeat(5000)} deep`,
  ];
  const { page, chat, say } = await openApp({
    scripts: {
      main: [
        { text: text[3], calls: [["create_file", { path: "<i>.md", content: markup }]] },
        { text: text.slice(0, 3).join("\n\n") },
      ],
    },
  });
  await say(markup);
  await shows(
    chat,
    "<script>window.ran=1</script>",
    'Inline <b onclick="x">tag</b>',
    "[Image: picture]",
    "one two three four",
    "deep",
    "<i>.md",
  );
  expect(await page.locator("main").locator("img, script, i, [onclick]").count()).toBe(0);
  const links = await chat.getByRole("link").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(links).toEqual([`${url}/image.png`, `${url}/page`]);
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(hits).toEqual([]);
});

test("a long session opens at its end, and the rest is a click away", async () => {
  const { page, chat, web, click } = await openApp();
  const { id, say } = await web.newChat();
  for (let turn = 1; turn <= 65; turn++) await say(`message ${turn}.`);
  await page.goto(`${web.link.origin}/sessions/${id}`);
  await shows(chat, "message 65.");
  expect(await chat.getByText("message 1.").count()).toBe(0);
  await expect
    .poll(() => page.locator(".scroller").evaluate((all) => all.scrollHeight - all.scrollTop - all.clientHeight))
    .toBeLessThan(2);
  await click("Show earlier");
  await shows(chat, "message 1.");
});

test("Markdown that would take minutes to parse shows as written", async () => {
  const { page, chat, say, click } = await openApp({
    on: { go: calling(["create_file", { path: "slow.md", content: `**bold** ${"*a ".repeat(60_000)}` }]) },
  });
  await say("go");
  await shows(chat, "Noted.");
  await click("Documents 1");
  await click(/^slow/);
  await shows(page.getByRole("dialog"), "**bold** *a *a");
  expect(await page.getByRole("dialog").evaluate((all) => all.scrollHeight > 2 * all.clientHeight)).toBe(true);
});

test("a command that has not replied yet says so in the box", async () => {
  const { page, say } = await openApp();
  await page.route("**/commands", () => {});
  await say("/compact");
  await page.getByPlaceholder("Running /compact…").waitFor();
});

test("reasoning is folded above the answer, and an outage is named", async () => {
  const { page, chat, say, world } = await openApp({
    scripts: { main: [{ reasoning: "A **private** thought.", text: "The answer." }] },
  });
  await say("begin");
  await shows(chat, "The answer.");
  expect(await chat.getByText("private").isVisible()).toBe(false);
  await chat.getByText("Reasoning").click();
  expect(await chat.getByText("private").isVisible()).toBe(true);

  await world.server.down();
  await say("again");
  await page.getByRole("status").getByText("Waiting for local/big to come back (ECONNREFUSED)").waitFor();
});
