// The built web app in Chromium, or in the Firefox that FIREFOX names, with a main agent that reacts to words.

import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import axe from "axe-core";
import type { BrowserContext, Locator, Page, Request } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";
import { type ChatOptions, reactingTo } from "./chat.ts";
import { clearChromiumStorage, launchChromium } from "./chromium.ts";
import { openWorld } from "./cli.ts";
import { clearFirefoxStorage, launchFirefox, letFillReachReact } from "./firefox.ts";
import { never } from "./wait.ts";
import { serveWeb } from "./web.ts";

export const PHONE = { width: 375, height: 700 };
const PATIENCE_MS = 20_000;
const { FIREFOX } = process.env;

let context: BrowserContext;
let downloadsPath: string;

/** A file's tests share one window, since Chromium takes far longer to open a window than a tab. */
export function useBrowser() {
  beforeAll(async () => {
    downloadsPath = mkdtempSync(join(homedir(), "downloads-"));
    const browser = await (FIREFOX
      ? launchFirefox({ executablePath: FIREFOX, downloadsPath })
      : launchChromium({ downloadsPath }));
    context = await browser.newContext({ viewport: { width: 1360, height: 900 }, reducedMotion: "reduce" });
    if (FIREFOX) await letFillReachReact(context);
    // The window closes with its last tab.
    await context.newPage();
    return () => browser.close();
  }, 60_000);
}

/** The test fails if the page throws, breaks its content security policy, or asks another server for anything. */
export async function openPage(link: URL) {
  const page = await context.newPage();
  const faults: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(link.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    for (const tab of context.pages().slice(1)) await tab.close();
    expect(faults).toEqual([]);
  });
  // An earlier test's server may have had the same port.
  await (FIREFOX ? clearFirefoxStorage : clearChromiumStorage)(page, link.origin);
  await page.goto(link.href);

  const box = page.getByRole("textbox", { name: "Message" });
  const card = (ref: string) => page.getByRole("article", { name: `Agent ${ref}`, exact: true });
  return {
    page,
    box,
    card,
    chat: page.getByRole("region", { name: "Conversation" }),
    question: page.getByRole("region", { name: "Question" }),
    sessions: page.getByRole("list", { name: "Sessions" }),
    click: (name: string | RegExp, within: Page | Locator = page) =>
      within.getByRole("button", { name, exact: true }).click(),
    unfold: (ref: string) => card(ref).getByRole("button").first().click(),
    async say(text: string) {
      await box.fill(text);
      await box.press("Enter");
    },
  };
}

/** With `attached`, the new chat has the world's workspace as its computer. */
export async function openApp({ on, attached, ...options }: ChatOptions & { attached?: boolean } = {}) {
  const world = await openWorld({
    ...options,
    scripts: { main: reactingTo(on), w: never, ...options.scripts },
    settings: { subagents: { maxConcurrent: 8 }, ...options.settings },
  });
  const web = await serveWeb(world);
  const link = new URL(web.link);
  if (attached) {
    const { id, command } = await web.newChat();
    await command({ type: "computer", folder: world.cwd });
    link.pathname = `/sessions/${id}`;
  }
  const { from, told } = world;
  return { ...(await openPage(link)), world, web, from, told };
}

/** Waits until the element's visible text, with its white space collapsed, has every pattern. */
export async function shows(element: Locator, ...patterns: (string | RegExp)[]) {
  const text = async () => (await element.innerText()).replace(/\s+/g, " ");
  for (const pattern of patterns) await expect.poll(text).toMatch(pattern);
}

/** Waits until the menu's options, joined by spaces, have the pattern. Firefox leaves them out of the visible text. */
export const offers = (menu: Locator, pattern: string | RegExp) =>
  expect.poll(async () => (await menu.locator("option").allTextContents()).join(" ")).toMatch(pattern);

export const holds = (input: Locator, value: string) => expect.poll(() => input.inputValue()).toBe(value);

export const gone = (element: Locator) => element.waitFor({ state: "hidden" });

/** The text of each file that the window has saved. Playwright reports no download event from Firefox. */
export const downloads = () =>
  readdirSync(downloadsPath).map((name) => readFileSync(join(downloadsPath, name), "utf8"));

/** Playwright gives no request's body from Firefox, so in this test every tab repeats it in a header, for `bodyOf`. */
export async function exposeBodies() {
  const script = await context.addInitScript(() => {
    const send = fetch;
    window.fetch = (url, init) => {
      const headers = new Headers(init?.headers);
      if (typeof init?.body === "string") headers.set("x-body", encodeURIComponent(init.body));
      return send(url, { ...init, headers });
    };
  });
  onTestFinished(() => script.dispose());
}

export const bodyOf = (request: Request) => decodeURIComponent(request.headers()["x-body"]);

/** Runs axe in the light theme and the dark one, and checks that the page does not scroll sideways. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  // Only colours differ between the themes.
  for (const [colorScheme, options] of [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", {}],
  ] as const) {
    // Playwright cannot change the system's theme in Firefox, where it is light.
    if (FIREFOX)
      await page.evaluate(`document.documentElement.style.colorScheme = "${colorScheme === "dark" ? "dark" : ""}"`);
    else await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>(
      `axe.run(${JSON.stringify({ ...options, resultTypes: ["violations"] })})`,
    );
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(found, colorScheme).toEqual([]);
  }
  const wide =
    "[...document.querySelectorAll('html, .scroller, .page, .panel-body')].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.className)";
  expect(await page.evaluate(wide)).toEqual([]);
}
