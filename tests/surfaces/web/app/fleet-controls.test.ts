import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { expectAccessible, gone, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { held, never } from "../../../support/wait.ts";
import { calling, delegating, inTurn, mapping, names } from "../../../support/wired.ts";

useBrowser();

const REFUSED = { error: { status: 400, body: { error: { message: "Not today" } } } };
const LABEL = "Audit the handling of refunds in the northern ferry timetable, and of its cancellations";

async function boxOf(element: Locator) {
  return (await element.boundingBox()) ?? expect.unreachable("It is not on the page.");
}

/** Waits until the element is wholly inside the part of the chat that is in sight. */
const isInSight = (element: Locator) =>
  expect
    .poll(async () => {
      const [inner, outer] = [await boxOf(element), await boxOf(element.page().locator(".scroller"))];
      return inner.y >= outer.y - 1 && inner.y + inner.height <= outer.y + outer.height + 1;
    })
    .toBe(true);

/** The second half lands on the button that the first half has brought up. */
async function doubleClick(first: Locator, second: Locator) {
  await first.click();
  await second.hover();
  // Firefox counts the mouse's clicks by the clock, whatever count it is given.
  await second.dispatchEvent("click", { detail: 2 });
}

test("failures are counted, coloured, filtered and opened, and labels can be read on a phone", async () => {
  const last = held({ text: "Fine." });
  const { page, card, say, click } = await openApp({
    on: {
      go: calling(
        delegating("last", { description: LABEL }),
        delegating("bad1"),
        delegating("bad2"),
        delegating("short", { max_steps: 1 }),
        delegating("w"),
        mapping(["bad3", "good"]),
      ),
    },
    scripts: {
      last,
      bad: [REFUSED],
      good: [{ text: "Fine." }],
      short: [calling(["list_dir", {}]), { text: "Half of it." }],
    },
  });
  const line = page.locator(".progress");
  const fleet = page.getByRole("region", { name: "Fleet" });
  const lanes = fleet.getByRole("listitem");
  const colourOf = (element: Locator) => element.evaluate((node) => getComputedStyle(node).backgroundColor);
  await say("go");
  await shows(line, "2 running 3 failed 1 incomplete");
  await say("/agents stop a5");
  await shows(line, "1 running 3 failed 1 incomplete 1 stopped");

  await click("1 running", line);
  await shows(fleet, "All 1 completed 3 failed 1 incomplete 1 stopped 5 not completed 1 running");
  const refs = ["a1", "a2", "a4", "a5"];
  const bars = refs.map((ref) => lanes.filter({ hasText: ref }).locator(".span.running").first());
  const heads = refs.map((ref) => card(ref).getByRole("button"));
  for (const elements of [bars, heads]) expect(new Set(await Promise.all(elements.map(colourOf))).size).toBe(4);
  await expectAccessible(page);

  last.release();
  await shows(line, /^3 failed 1 incomplete 1 stopped$/);
  await click("3 failed", line);
  await shows(fleet.getByRole("list"), /^a2 job bad1 Failed: .*Not today.* a3 job bad2 Failed: .* m1 /);
  expect(await lanes.count()).toBe(3);
  await lanes.last().click();
  await shows(page.getByRole("region", { name: "Map m1" }).getByRole("table"), /m1\.0 bad3 Failed(?!.*good)/);
  await click("1 incomplete", line);
  await shows(page.getByRole("region", { name: "Agent a4" }), "Incomplete", "Half of it.");

  await click("Close the panel");
  await page.setViewportSize(PHONE);
  const isCut = (within: Locator) => within.getByText(LABEL).evaluate((node) => node.scrollWidth > node.clientWidth);
  expect(await isCut(card("a1"))).toBe(false);
  await shows(line, "3 failed 1 incomplete 1 stopped");
  await click(/^Fleet/);
  expect(await isCut(fleet)).toBe(false);
  for (const lane of await lanes.all()) expect((await boxOf(lane)).height).toBeGreaterThanOrEqual(44);
});

test("only the paused are resumed with the fleet, and a double click presses one control", async () => {
  const { page, card, say, click, unfold, from } = await openApp({
    on: { go: calling(delegating("bad"), ...names("w", 3).map((name) => delegating(name)), mapping(["w4"])) },
    scripts: { bad: [REFUSED] },
    settings: { subagents: { maxConcurrent: 1 } },
  });
  const fleet = page.getByRole("region", { name: "Fleet" });
  const map = page.getByRole("article", { name: "Map m1" });
  const button = (name: string, within: Locator) => within.getByRole("button", { name, exact: true });
  await say("go");
  await shows(card("a1"), "Failed");
  await shows(card("a2"), "Running");
  await shows(card("a4"), "Queued");
  await unfold("a3");
  await click(/^Fleet/);

  await doubleClick(button("Pause", card("a3")), button("Resume", card("a3")));
  await doubleClick(button("Pause", map), button("Resume", map));
  // The reply to a later command shows that any resume would have been handled.
  await say("/agents pause a4");
  await shows(card("a4"), "Paused");
  await click("Resume 3 paused");
  await shows(fleet, /1 failed 1 running 3 queued/);

  await doubleClick(button("Pause all", fleet), button("Resume all", fleet));
  await say("/agents stop a4");
  await shows(fleet, /1 failed 1 stopped 2 not completed 1 running 2 paused/);
  await shows(card("a2"), "Pauses at the end of this step");
  await click("Resume all");
  await shows(fleet, /1 failed 1 stopped 2 not completed 1 running 2 queued/);
  await shows(card("a2"), "Running Thinking");
  expect(from("bad")).toHaveLength(1);
});

test("an ended agent goes on in its own card and counts once, and the main agent has no controls", async () => {
  const again = held({ text: "Mended." });
  const { page, card, chat, say, click, unfold, told } = await openApp({
    attached: true,
    on: {
      go: calling(
        ["create_file", { path: "plan.txt", content: "plan\n" }],
        ...["flaky", ...names("good", 11)].map((name) => delegating(name, { background: false })),
      ),
    },
    scripts: { flaky: inTurn(REFUSED, again, { text: "And polished." }, never), good: [{ text: "Fine." }] },
  });
  const a1 = card("a1");
  const main = page.getByRole("region", { name: "Agent main" });
  await page.setViewportSize({ width: 1360, height: 700 });
  await say("/agents view main");
  await shows(main, "has not run yet");
  await say("go");
  await shows(main, "Main agent orchestrator Completed", "Task go", "Files plan.txt", "use the message box");
  await gone(main.getByRole("textbox").or(main.getByRole("button", { name: /undo|changes|Resume|Follow up/ })));
  await click("Close the panel");

  await click("Details");
  await isInSight(chat.locator(".details-body"));
  await say("thanks");
  await chat.getByRole("button", { name: "Details" }).nth(1).click();

  await unfold("a1");
  await click("Resume", a1);
  await shows(a1, /^a1 job flaky general-purpose Running .*Run 2 ·/, "Task @@flaky do your part");
  await isInSight(a1);
  await shows(chat, "a1 resumed");
  expect(await page.locator(".progress").innerText()).not.toContain("failed");
  again.release();
  await shows(a1, "Result Mended.");

  const box = a1.getByRole("textbox");
  await box.fill("now polish it");
  await box.press("Enter");
  await told("flaky", "now polish it");
  await shows(a1, "Completed", "Run 3 ·", "now polish it", "Result And polished.");
  await holds(box.and(page.locator(":focus")), "");
  await a1.getByRole("combobox", { name: "Run" }).selectOption("Run 1: failed");
  await shows(a1, /Error .*Not today/);
  await shows(chat, /Sub-agents dispatched 12 .*thanks.* Sub-agents dispatched 0 /);
  expect(await chat.getByRole("article").count()).toBe(12);
});
