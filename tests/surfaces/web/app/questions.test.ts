import { expect, test } from "vitest";
import { expectAccessible, gone, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { fleetOf } from "../../../support/chat.ts";
import { held, never } from "../../../support/wait.ts";
import { calling } from "../../../support/wired.ts";

useBrowser();

const asking = (question: string, ...options: string[]) => calling(["ask_user", { question, options }]);

test("the message box answers the question that was open when typing began, and never an approval", async () => {
  const late = held(asking("Which size?"));
  const long = `Which **colour**? <img src="x.png"> ${"There is much to weigh here. ".repeat(20)}`;
  const options = [..."abcdef"].map((name) => `${name} is an option that is long enough to wrap on a phone's screen`);
  const { page, chat, box, question, say, click, told } = await openApp({
    attached: true,
    settings: { permissions: { mode: "ask" } },
    on: { ask: asking(long, ...options), go: fleetOf(1) },
    scripts: {
      w: [late, asking("Which shape?", "round"), calling(["run_command", { command: "touch **c**" }]), never],
    },
  });
  const main = page.getByRole("main");
  await page.setViewportSize(PHONE);
  await say("ask");
  await shows(question, 'Which colour? <img src="x.png">');
  await shows(main, "Enter answers the main agent.");
  expect((await question.locator(".question-body").boundingBox())?.height).toBeGreaterThan(150);
  await question.getByRole("button", { name: /^a is/, disabled: false }).waitFor();
  await expectAccessible(page);
  await box.fill("/mode");
  await shows(main, "Enter runs the command.");
  await box.press("Enter");
  await shows(chat, "Mode: standard.");
  await say("teal");
  await told("main", "teal");
  await gone(question);

  await say("go");
  await told("w1", "do your part");
  await box.fill("begun before");
  late.release();
  await shows(main, "Which size?", "Enter sends a message.");
  await page.keyboard.type(" it");
  await box.press("Enter");
  await told("main", "begun before it");
  await shows(main, "Enter answers a1.");
  await click("Message instead");
  await page.keyboard.type("huge");
  await click("Answer instead");
  await page.keyboard.press("Enter");
  await told("w1", "huge");

  await shows(main, "Which shape?", "Enter answers a1.");
  await say("square");
  await told("w1", "square");

  await shows(question, "touch **c**");
  await question.getByRole("button", { name: "Yes, once", disabled: false }).waitFor();
  await shows(main, "Enter sends a message. Approve or refuse above.");
  await say("yes");
  await shows(chat, "yes Noted.");
  await click("No");
  await told("w1", "The user said no");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a tab whose answer comes too late is told which one counted, and keeps its words", async () => {
  const { page, box, question, say, click, told } = await openApp({
    scripts: { main: [asking("First?", "red"), asking("Second?", "green"), asking("Third?", "blue", "pink"), never] },
  });
  const alert = page.getByRole("alert");
  await say("begin");
  await page.waitForURL(/sessions/);
  const other = await page.context().newPage();
  await other.goto(page.url());

  await question.getByRole("textbox").fill("half a thought");
  await click("red", other);
  await shows(alert, "The question from the main agent was answered elsewhere: “red”. What you typed is in the");
  await holds(box, "half a thought");
  await shows(page.getByRole("main"), "Second?", "Enter sends a message.");

  // From here on, this tab's answers arrive just after the other's.
  const winners = ["green", "blue"];
  await page.route("**/commands", async (route) => {
    const winner = winners.shift() ?? "";
    await click(winner, other);
    await other.getByRole("button", { name: winner, exact: true }).waitFor({ state: "hidden" });
    await route.continue();
  });
  await click("Dismiss");
  await box.fill("");
  await box.fill("my own words");
  await page.reload();
  await holds(box, "my own words");
  await box.press("Enter");
  await shows(alert, "answered elsewhere: “green”. What you typed");
  await holds(box, "my own words");

  await click("pink");
  await shows(alert, /answered elsewhere: “blue”\.$/);
  expect((await told("main", "blue")).latest).not.toContain("pink");
  expect(await other.getByRole("alert").count()).toBe(0);
  await click("Dismiss");
  await gone(alert);
  await holds(box, "my own words");
});
