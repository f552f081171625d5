import { existsSync } from "node:fs";
import { chromium, type LaunchOptions, type Page } from "playwright-core";

/** The headless shell draws no browser around the page, and so takes less time. */
const INSTALLED = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium"];

/** The system's own, since Playwright's is a large download. */
export function launchChromium(options: LaunchOptions = {}) {
  const paths = process.env.CHROMIUM ? [process.env.CHROMIUM] : INSTALLED;
  const executablePath = paths.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error(`There is no browser at ${paths.join(" or ")}. Install Chromium, or set CHROMIUM to its path.`);
  return chromium.launch({ ...options, executablePath });
}

export async function clearChromiumStorage(page: Page, origin: string) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Storage.clearDataForOrigin", { origin, storageTypes: "all" });
}
