// How the terminal and the web app keep up while the main agent's map runs.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { formatCount } from "../scale/harness.mjs";
import { median, percentile } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { measureEcho } from "../terminal/echo.mjs";
import { withChat } from "../terminal/pty.mjs";
import { ECHO_MS } from "../terminal/targets.mjs";
import { withSite } from "../web/site.mjs";
import { delaysOfStamps } from "../web/stamps.mjs";
import { DELAY_MS, WATCHED_MS } from "../web/workload.mjs";
import { LATENCY_MS, PROMPT } from "../workload.mjs";
import { checkWork, until, untilPart, withMap } from "./harness.mjs";

const COUNT = 10_000;
const LINES_TYPED = 2;
/** How many items have finished, in the map's row of the fleet list. */
const ROW = /^ +\d .* map .* ([\d,]+)\/[\d,]+/m;

/** A shorter map has a slower model, so that it lasts as long. */
const mapOf = (count) => ({ count, latencyMs: (LATENCY_MS * COUNT) / count });

export const terminal = (scaled) =>
  withMap(mapOf(scaled(COUNT)), (setup) =>
    withChat(setup.world, {}, async (chat) => {
      chat.send(PROMPT);
      async function finished() {
        await chat.shows(ROW);
        return Number(ROW.exec(chat.screen())[1].replaceAll(",", ""));
      }
      const { figures, rate } = await whileMapRuns(setup, finished, () => measureEcho(chat, LINES_TYPED));
      return [
        check(`Key echo beside a map of ${formatCount(setup.count)}, p95 ms`, figures.p95, ECHO_MS, 1),
        show("  slowest key, ms", figures.worst, 1),
        rate,
      ];
    }),
  );

export const web = (scaled) =>
  withMap(mapOf(scaled(COUNT)), (setup) =>
    withSite(setup, async ({ newChat, newPage }) => {
      const { server, count } = setup;
      const { command, url } = await newChat();
      const page = await newPage();
      await page.goto(url);
      await server.ask({ stamps: "later" });
      await command({ type: "message", text: PROMPT });
      const bar = page.getByRole("article", { name: "Map m1" }).getByRole("progressbar");
      const finished = async () => Number(await bar.getAttribute("aria-valuenow"));
      const { figures: delays, rate } = await whileMapRuns(setup, finished, async () => {
        await server.ask({ stamps: "on" });
        return page.evaluate(delaysOfStamps, WATCHED_MS).finally(() => server.ask({ stamps: "off" }));
      });
      if (delays.length < WATCHED_MS / 50) throw new Error(`Only ${delays.length} words reached the screen`);
      const label = `From the model to the web app beside a map of ${formatCount(count)}, p95 ms`;
      return [check(label, percentile(delays, 0.95), DELAY_MS, 0), show("  median, ms", median(delays), 0), rate];
    }),
  );

/** Measures from the middle of the map, and then lets it end. `finished` reads the count of items off the screen. */
async function whileMapRuns(setup, finished, measure) {
  const { server, world, count } = setup;
  await untilPart(server, count / 2);
  const [before, startedAt] = [await finished(), performance.now()];
  const figures = await measure();
  const [after, seconds] = [await finished(), (performance.now() - startedAt) / 1000];
  if (after <= before) throw new Error("The screen did not follow the map");
  if ((await server.ask({})).latestPart === count - 1) throw new Error("The map ended before the measurement did");

  await until(server, ({ isReported }) => isReported);
  const rows = readdirSync(world.env.HOME, { recursive: true }).find((path) => path.endsWith("m1.jsonl"));
  await checkWork(setup, { rowsFile: join(world.env.HOME, rows) });
  return { figures, rate: show("  items finished meanwhile, a second", (after - before) / seconds, 0) };
}
