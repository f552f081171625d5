import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type BrowserContext, firefox, type LaunchOptions, type Page } from "playwright-core";

/** What Firefox would fetch or send of its own accord, beyond what Playwright switches off. */
const OFFLINE = {
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.forceResolve": "127.0.0.1",
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.shutdownPingSender.enabled": false,
  "toolkit.telemetry.unified": false,
};

/** A stock Firefox, over WebDriver BiDi. Whatever it asks of a host other than loopback goes to a proxy that refuses. */
export async function launchFirefox(options: LaunchOptions) {
  const proxy = createServer((socket) => socket.destroy()).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const { port } = proxy.address() as AddressInfo;
  const browser = await firefox.launch({
    ...options,
    channel: "moz-firefox",
    // A release ignores the address of its remote settings without this.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: {
      ...OFFLINE,
      "ui.prefersReducedMotion": 1,
      // Without a display it finds no pointer. This is a mouse: fine, and able to hover.
      "ui.primaryPointerCapabilities": 6,
      "ui.allPointerCapabilities": 6,
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": port,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
    },
  });
  return browser.on("disconnected", () => proxy.close());
}

/** Over BiDi, `fill` assigns the value from a script. React takes that for its own change, unless it is made to forget. */
export const letFillReachReact = (context: BrowserContext) =>
  context.addInitScript(
    `addEventListener("input", (e) => e.isTrusted || e.target._valueTracker?.setValue("\\0"), true)`,
  );

/** Only a page of the origin can do this over BiDi, so an empty one is served in the app's place. */
export async function clearFirefoxStorage(page: Page, origin: string) {
  const url = `${origin}/empty`;
  await page.route(url, (route) => route.fulfill({ contentType: "text/html", body: "<!doctype html>" }));
  await page.goto(url);
  await page.evaluate("localStorage.clear()");
  await page.unroute(url);
}
