import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../../support/cli.ts";
import { serveWeb } from "../../../support/web.ts";

/** fetch does not let a Host be set. */
async function statusOf(url: string, method: string, headers: Record<string, string>) {
  const [response] = await once(request(url, { method, headers, agent: false }).end(), "response");
  response.destroy();
  return response.statusCode;
}

test("every route and stream needs the token, and the page's own Origin and Host", async () => {
  const world = await openWorld();
  const { link, headers, newChat } = await serveWeb(world);
  const session = `/sessions/${(await newChat()).id}`;
  const routes = [
    ...["/sessions", `${session}/events`, `${session}/documents`, `${session}/documents/a.md`].map((path) => [
      "GET",
      path,
    ]),
    ...["/agents", "/folders", "/trust", "/setup", "/nothing", ""].map((path) => ["GET", path]),
    ...["/sessions", `${session}/commands`, "/trust", "/setup/key", "/setup/servers"].map((path) => ["POST", path]),
    ["PUT", "/agents/a"],
    ["DELETE", "/agents/a"],
    ["OPTIONS", "/sessions"],
  ];
  for (const [method, path] of routes) {
    const statuses = [
      {},
      { authorization: "Bearer wrong" },
      { ...headers, origin: "http://other.example" },
      { ...headers, origin: "null" },
      { ...headers, host: "other.example" },
    ].map((given) => statusOf(`${link.origin}/api${path}${link.search}`, method, given));
    expect(await Promise.all(statuses), `${method} ${path}`).toEqual([401, 401, 403, 403, 403]);
  }
  expect(await statusOf(`${link.origin}/api/sessions`, "GET", { ...headers, origin: link.origin })).toBe(200);
  expect(statSync(join(world.home, ".flotilla/web-token")).mode & 0o777).toBe(0o600);
});

test("the page comes with a strict policy, and no path leads out of its folder", async () => {
  const { link } = await serveWeb(await openWorld());
  const page = await fetch(link);
  expect(page.headers.get("content-security-policy")).toMatch(
    /^default-src 'self';(?!.*unsafe).*frame-ancestors 'none'/,
  );
  expect(page.headers.get("referrer-policy")).toBe("no-referrer");
  const html = await page.text();
  expect(html).toMatch(/<html/i);
  for (const path of ["/..%2fcli.js", "/%2e%2e/cli.js", "/..%5ccli.js"])
    expect(await (await fetch(link.origin + path)).text()).toBe(html);
});

test("a request that is too long or malformed gets a 4xx with its cause", async () => {
  const { send, call, newChat } = await serveWeb(await openWorld());
  const { id, command } = await newChat();
  const causeOf = ({ status, body }) => `${status} ${body.error.message}`;
  expect(causeOf(await command({ type: "message", text: "x".repeat(3_000_000) }))).toMatch(/^413 .*2 MB/);
  expect(causeOf(await command({ type: "message", text: 7 }))).toMatch(/^400 .*text: .*string/);
  expect(causeOf(await command({ type: "dance" }))).toMatch(/^400 .*type/);
  expect(causeOf(await command({ type: "steer", agent: "a9", text: "hi" }))).toMatch(/^409 .*a9/);
  expect(causeOf(await call("GET", "/sessions/ffff/events"))).toMatch(/^404 No session/);
  const broken = await send(`/sessions/${id}/commands`, { method: "POST", body: "{" });
  expect([broken.status, await broken.text()]).toEqual([400, expect.stringContaining("not valid JSON")]);
});

test("a port that is in use, or is none, is said plainly", async () => {
  const world = await openWorld();
  const { link } = await serveWeb(world);
  expect(await world.run(["web", "--port", link.port])).toMatchObject({
    code: 1,
    stderr: `flotilla: Port ${link.port} is in use. Give another with --port, or --port 0 for any free one.\n`,
  });
  expect(await world.run(["web", "--port", "http"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("0 to 65535"),
  });
});
