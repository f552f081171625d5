import { expect, test } from "vitest";
import { downloads, expectAccessible, gone, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { never } from "../../../support/wait.ts";
import { calling, delegating } from "../../../support/wired.ts";

useBrowser();

test("the token leaves the address bar, and a wrong token or address gets a page that says so", async () => {
  const { page, box, web } = await openApp();
  const main = page.getByRole("main");
  await box.waitFor();
  expect(page.url()).toBe(`${web.link.origin}/`);

  await page.goto(`${web.link.origin}/sessions/ffffffff`);
  await shows(main, "This session cannot be opened");
  await page.goto(`${web.link.origin}/?token=wrong`);
  await shows(main, "Open Flotilla from its link");
  await expectAccessible(page);
  await page.evaluate("localStorage.clear()");
  await page.reload();
  await shows(main, "Open Flotilla from its link");
});

test("a chat has documents and no shell until a computer is attached", async () => {
  const { page, chat, say, click, world, told } = await openApp({
    files: { ".flotilla/config.yaml": "permissions:\n  allow: ['run_command(make)']\n", "src/a.txt": "" },
    on: { write: calling(["create_file", { path: "notes/día #1.md", content: "# Tides\n" }]) },
  });
  const dialog = page.getByRole("dialog");
  await say("write");
  await shows(chat, "Noted.");
  expect((await told("main", "write")).tools).not.toContain("run_command");
  await click("Documents 1");
  await click("Download notes/día #1.md");
  await expect.poll(downloads).toEqual(["# Tides\n"]);
  await expectAccessible(page);
  await click(/^notes/);
  await dialog.getByRole("heading", { name: "Tides" }).waitFor();
  await page.keyboard.press("Escape");

  await click("Attach a computer");
  await click("Up");
  await click("workspace");
  await shows(dialog, "src");
  await expectAccessible(page);
  await click("Attach this folder");
  await shows(dialog, "Trust this folder's settings?", "run_command(make)");
  await click("Trust and attach");
  await gone(dialog);
  await say("with a shell");
  const request = await told("main", "with a shell");
  expect(request.tools).toContain("run_command");
  expect(request.told).toContain(world.cwd);

  await shows(chat, "with a shell Noted.");
  await click("workspace");
  await click("Detach");
  await gone(dialog);
  await say("without one");
  expect((await told("main", "without one")).tools).not.toContain("run_command");
});

test("every view of a chat passes axe in both themes, on a desktop and on a phone", async () => {
  const text =
    "## Plan\n\n[A link](https://example.invalid/) and `code`.\n\n| a |\n|---|\n| b |\n\n```js\nlet a = 'b'; // c\n```";
  const { page, card, box, question, say, click, unfold } = await openApp({
    attached: true,
    on: {
      hello: { text },
      go: calling(delegating("done"), delegating("asks"), delegating("w", { description: "long ".repeat(12) })),
    },
    scripts: {
      done: [
        calling(["create_file", { path: "b.txt", content: "wide".repeat(80) }], ["read_file", { path: "none" }]),
        { text },
      ],
      asks: [calling(["run_command", { command: "touch c.txt" }]), never],
    },
  });
  await box.fill("/ag");
  await page.getByRole("listbox").waitFor();
  await expectAccessible(page);

  await say("hello");
  await click("Details");
  await say("go");
  await shows(card("a1"), "Completed");
  await question.getByRole("button", { name: "Yes, once", disabled: false }).waitFor();
  await unfold("a1");
  await unfold("a2");
  await click(/^Fleet/);
  await expectAccessible(page);

  await page.setViewportSize(PHONE);
  await page.getByRole("region", { name: "Fleet" }).getByText("job asks").click();
  await expectAccessible(page);
  await click("Show the question", page.getByRole("region", { name: "Agent a2" }));
  await expectAccessible(page);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await gone(question);

  await click("Show sessions");
  await click("Theme: system");
  await click("Theme: light");
  await page.keyboard.press("Escape");
  await gone(page.getByRole("navigation"));
  await page.reload();
  await box.waitFor();
  expect(await page.evaluate("getComputedStyle(document.body).colorScheme")).toBe("dark");
});
