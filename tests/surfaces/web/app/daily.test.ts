import { createHash } from "node:crypto";
import type { Locator } from "playwright-core";
import sharp from "sharp";
import { expect, test } from "vitest";
import { expectAccessible, gone, holds, openApp, shows, useBrowser } from "../../../support/browser.ts";
import { calling, delegating, inTurn, reading } from "../../../support/wired.ts";

useBrowser();

const png = () =>
  sharp({ create: { width: 60, height: 40, channels: 3, background: "teal" } })
    .png()
    .toBuffer();

const hand = (target: Locator, type: "paste" | "drop", name: string, bytes: Buffer) =>
  target.evaluate(
    (element, { type, name, bytes }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data };
      const event = type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init);
      // Firefox's constructor takes no clipboardData.
      if (type === "paste") Object.defineProperty(event, "clipboardData", { value: data });
      element.dispatchEvent(event);
    },
    { type, name, bytes: [...bytes] },
  );

const isDrawn = (within: Locator, name: string) =>
  expect.poll(() => within.getByAltText(name).evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(60);

test("images are picked, pasted and dropped, outlast a refusal, and are served only as images", async () => {
  const bytes = await png();
  const { page, chat, box, card, say, click, unfold, world, web } = await openApp({
    attached: true,
    scripts: {
      main: inTurn(calling(reading("read.png"), ["create_file", { path: "a.html", content: "<p>" }], delegating("w")), {
        text: "Seen.",
      }),
    },
  });
  await sharp(bytes).toFile(`${world.cwd}/read.png`);
  const file = (name: string, buffer: Buffer) => ({ name, mimeType: "image/png", buffer });
  // Bytes after its end make it larger than a message of text may be.
  const large = file("large.png", Buffer.concat([bytes, Buffer.alloc(2_200_000)]));
  await page.locator("input[type=file]").setInputFiles([large, file("fake.png", Buffer.from("<svg/>"))]);
  await shows(page.getByRole("alert"), "fake.png is not a PNG");
  await hand(box, "paste", "cut.png", bytes.subarray(0, 50));
  await hand(chat, "drop", "dropped.png", bytes);
  await say("look");
  await shows(page.getByRole("alert"), "The image cut.png cannot be read");
  await holds(box, "look");
  await click("Remove cut.png");
  await click("Send");
  for (const name of ["large.png", "dropped.png", "read.png"]) await isDrawn(chat, name);

  await unfold("a1");
  await hand(card("a1").getByRole("textbox"), "drop", "steer.png", bytes);
  await click("Steer");
  await shows(card("a1"), "steer.png Will be read");
  await isDrawn(card("a1"), "steer.png");
  await gone(page.getByRole("list", { name: "Attached images" }));

  const path = (content: string | Buffer) =>
    `${new URL(page.url()).pathname}/images/${createHash("sha256").update(content).digest("hex").slice(0, 32)}`;
  expect(Object.fromEntries((await web.send(path(bytes))).headers)).toMatchObject({
    "content-type": "image/png",
    "x-content-type-options": "nosniff",
  });
  expect((await web.send(path(bytes), { headers: {} })).status).toBe(401);
  expect((await web.send(path("<p>"))).status).toBe(404);

  await click("Rename or delete look");
  await click("Delete…");
  await click("Delete");
  await shows(page.getByRole("dialog"), "still at work");
});

test("commands run or leave the box, and sessions are searched, renamed and deleted", async () => {
  const { page, chat, box, sessions, say, click, world, web, told } = await openApp();
  world.write(`${world.home}/.claude/commands/git/fix-up.md`, "Mend $ARGUMENTS");
  await box.fill("/git");
  await page.getByRole("option", { name: "/git:fix-up" }).waitFor();
  await say("/copy");
  await shows(page.getByRole("alert"), "no answer to copy");
  await holds(box, "");
  await box.press("ArrowUp");
  await holds(box, "/copy");
  await say("/git:fix-up the rudder");
  await told("main", "Mend the rudder");
  await shows(chat, "Noted.");

  await page.evaluate("navigator.clipboard.writeText = () => Promise.reject(new Error('denied')); 0");
  await say("/copy");
  await shows(chat, /did not allow copying.* Noted\./);
  await page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; 0");
  await say("/copy");
  await shows(chat, "Copied the last answer.");
  expect(await page.evaluate("window.copied")).toBe("Noted.");
  await say("/rename Ferry");
  await expect.poll(() => page.title()).toBe("Ferry · Flotilla");

  const other = await web.newChat();
  await other.say("about the harbour");
  await shows(sessions, "harbour");
  await page.getByRole("searchbox").fill("rudder noted");
  await shows(sessions, /^Ferry now Chat Live$/);
  await click("Rename or delete Ferry");
  await expectAccessible(page);
  await page.keyboard.type("Barge\n");
  await expect.poll(() => page.title()).toBe("Barge · Flotilla");
  await page.getByRole("searchbox").clear();
  await click("Rename or delete Barge");
  await click("Delete…");
  await click("Delete");
  await shows(page.getByRole("navigation"), /Deleted session \w+ "Barge"/);
  await shows(chat, "What should the fleet work on?");

  await sessions.getByRole("link").click();
  await shows(chat, "about the harbour");
  expect((await web.call("DELETE", `/sessions/${other.id}`)).status).toBe(200);
  await shows(page.getByRole("main"), "This session has been deleted");
  expect((await other.command({ type: "message", text: "still there?" })).status).toBe(404);
  expect((await web.call("GET", "/sessions")).body).toEqual([]);
});
