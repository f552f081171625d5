import { expect, test } from "vitest";
import type { ToolsOptions } from "../../support/tools.ts";
import { fetchUrl, openReader, redirecting, sending, serve } from "./site.ts";

/** One server under two host names. */
async function openHosts(options: ToolsOptions) {
  const routes = { "*": sending("the page"), "/near": redirecting("/page") };
  const { url, port, hits } = await serve(routes);
  const other = `http://localhost:${port}`;
  Object.assign(routes, { "/far": redirecting(`${other}/there`) });
  return { ...(await openReader(options, ["127.0.0.1", "localhost"])), url, other, port, hits };
}

test("in ask mode each new host asks, and an approval for the session covers the fleet", async () => {
  const { verdictOn, subAgent, url, other, questions } = await openHosts({
    permissions: { mode: "ask" },
    answer: "session",
  });
  expect(await verdictOn(fetchUrl(`${url}/a`))).toBe("asks");
  expect(await subAgent().verdictOn(fetchUrl(`${url}/b`))).toBe("runs");
  expect(await verdictOn(fetchUrl(other))).toBe("asks");
  expect(JSON.stringify(questions[0])).toContain("127.0.0.1 is a new host");
});

test("a redirect to a host that would ask stops and names the URL, also when the page is cached", async () => {
  const { use, url, other, hits } = await openHosts({ permissions: { mode: "ask" }, answer: "once" });
  const stopped = { ok: false, text: expect.stringContaining(`redirects to ${other}/there and was not followed`) };
  expect((await use(fetchUrl(`${url}/near`))).text).toContain("the page");
  expect(await use(fetchUrl(`${url}/far`))).toMatchObject(stopped);
  expect(hits).not.toContain("/there");
  expect((await use(fetchUrl(`${other}/there`))).ok).toBe(true);
  expect(await use(fetchUrl(`${url}/far`))).toMatchObject(stopped);
});

test("a redirect that was followed and cached is judged again under new rules", async () => {
  const { use, session, url } = await openHosts({ permissions: { allow: ["fetch_url(127.0.0.1)"] } });
  expect((await use(fetchUrl(`${url}/far`))).text).toContain("the page");
  await session.command("/permissions ask");
  expect((await use(fetchUrl(`${url}/far`))).text).toContain("was not followed");
});

test("a denied host is denied however it is written, and after a redirect", async () => {
  const { use, verdictOn, url, port, hits } = await openHosts({
    permissions: { mode: "all", deny: ["fetch_url(localhost)"] },
  });
  for (const host of ["localhost", "LocalHost", "localhost."])
    expect(await verdictOn(fetchUrl(`http://${host}:${port}/`))).toBe("is denied");
  expect((await use(fetchUrl(`${url}/far`))).text).toContain("was not followed");
  expect(hits).toEqual(["/far"]);
});
