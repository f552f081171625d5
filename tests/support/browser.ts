// The built web app in Chromium, with a main agent that reacts to words.
import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { type ChatOptions, never, reactingTo } from "./chat.ts";
import { launchChromium } from "./chromium.ts";
import { eventually, openWorld } from "./cli.ts";
import { serveWeb } from "./web.ts";

export const PHONE = { width: 375, height: 700 };
const PATIENCE_MS = 20_000;

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** The test fails if the page throws, breaks its content security policy, or asks another server for anything. */
export async function openPage(link: URL) {
  browser ??= launchChromium();
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 900 }, reducedMotion: "reduce" });
  const page = await context.newPage();
  const faults: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(link.origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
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
  browser ??= launchChromium();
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
  const from = (name: string) => world.server.requests.filter((request) => request.name === name);
  const told = (name: string, text: string) => eventually(() => from(name).findLast(({ told }) => told.includes(text)));
  return { ...(await openPage(link)), world, web, from, told };
}

/** Waits until the element's visible text, with its white space collapsed, has every pattern. */
export async function shows(element: Locator, ...patterns: (string | RegExp)[]) {
  const text = async () => (await element.innerText()).replace(/\s+/g, " ");
  for (const pattern of patterns) await expect.poll(text, { timeout: PATIENCE_MS }).toMatch(pattern);
}

export const holds = (input: Locator, value: string) =>
  expect.poll(() => input.inputValue(), { timeout: PATIENCE_MS }).toBe(value);

export const gone = (element: Locator) => element.waitFor({ state: "hidden" });

/** Runs axe in the light theme and the dark one, and checks that the page does not scroll sideways. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  // Only colours differ between the themes.
  for (const [colorScheme, options] of [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", {}],
  ] as const) {
    await page.emulateMedia({ colorScheme });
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
