// The web app in Chromium: its weight, how far the screen lags a busy fleet, and how opening grows with a session.
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { withServer } from "../scratch.mjs";
import { median, percentile } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { answerFor, questionFor } from "../terminal/workload.mjs";
import { PROMPT, range } from "../workload.mjs";
import { withSite } from "./site.mjs";
import { delaysOfStamps } from "./stamps.mjs";
import { AGENT_COUNT, DELAY_MS, WATCHED_MS } from "./workload.mjs";

export const checkWeb = () =>
  withServer(new URL("server.mjs", import.meta.url), (setup) =>
    withSite(setup, async (site) => {
      console.error("Web: opening sessions");
      const [short, long] = [await opening(site, 1000), await opening(site, 10_000)];
      console.error("Web: a streaming fleet");
      const delays = await lag(site, setup.server);
      return [
        check("Gzipped script of the first view, KB", short.scriptBytes / 1000, 250, 0),
        check(`From the model to the screen, ${AGENT_COUNT} streaming, p95 ms`, percentile(delays, 0.95), DELAY_MS, 0),
        show("  median, ms", median(delays), 0),
        check(`Opening ${long.events} events / ${short.events}`, long.ms / short.ms, 10, 1),
        show("  the long one, ms", long.ms, 0),
        show("  the short one, ms", short.ms, 0),
      ];
    }),
  );

async function opening({ link, newChat, newPage }, leastEvents) {
  const { id, command, url } = await newChat();
  let [turn, events] = [0, 0];
  while (events < leastEvents) {
    await command({ type: "message", text: questionFor(++turn) });
    await command({ type: "settle" });
    events = await eventCount(link, id);
  }
  const times = [];
  let scriptBytes = 0;
  for (const _ of range(3)) {
    const page = await newPage();
    const scripts = [];
    page.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response.body()));
    await page.goto(url);
    const shown = await page.waitForFunction(
      (text) => document.body.textContent.includes(text) && performance.now(),
      answerFor(turn),
    );
    times.push(await shown.jsonValue());
    scriptBytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
    await page.close();
  }
  return { events, ms: median(times), scriptBytes };
}

async function eventCount(link, id) {
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  const { body } = await fetch(`${link.origin}/api/sessions/${id}/events`, { headers });
  for await (const text of body.pipeThrough(new TextDecoderStream())) return Number(/"seq":(\d+)/.exec(text)[1]);
}

async function lag({ newChat, newPage }, server) {
  const { command, url } = await newChat();
  const page = await newPage();
  await page.goto(url);
  await command({ type: "message", text: PROMPT });
  for (let tries = 0; (await server.ask("state")).streaming <= AGENT_COUNT; await sleep(50))
    if (++tries > 600) throw new Error(`The ${AGENT_COUNT} sub-agents never streamed at once`);
  const delays = await page.evaluate(delaysOfStamps, WATCHED_MS);
  if ((await server.ask("finish")).streaming <= AGENT_COUNT) throw new Error("A stream ended early");
  if (delays.length < WATCHED_MS / 50) throw new Error(`Only ${delays.length} words reached the screen`);
  return delays;
}
