import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

/** The headless shell draws no browser around the page, and so takes less time. */
const INSTALLED = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium"];

/** The system's own, since Playwright's is a large download. */
export function launchChromium() {
  const paths = process.env.CHROMIUM ? [process.env.CHROMIUM] : INSTALLED;
  const executablePath = paths.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error(`There is no browser at ${paths.join(" or ")}. Install Chromium, or set CHROMIUM to its path.`);
  return chromium.launch({ executablePath });
}
