import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

/** The system's own, since Playwright's is a large download. */
export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
  if (!existsSync(executablePath))
    throw new Error(`There is no browser at ${executablePath}. Install Chromium, or set CHROMIUM to its path.`);
  return chromium.launch({ executablePath });
}
