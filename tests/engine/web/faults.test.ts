import { execFile } from "node:child_process";
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { SharedCache } from "../../../src/engine/network/index.ts";
import { scratchFolders } from "../../support/library.ts";
import { eventually, skippableClock } from "../../support/wait.ts";
import { fetchUrl, type Handler, openReader, redirecting, sending, serve } from "./site.ts";

const MB = 1024 * 1024;
const GZIP = { "content-encoding": "gzip" };

const forever =
  (chunk: Buffer, headers = {}): Handler =>
  (response) =>
    new Readable({
      read() {
        this.push(chunk);
      },
    }).pipe(response.writeHead(200, headers));

test.each<[string, Handler, RegExp]>([
  ["a redirect loop", (response, request) => redirecting(request.url === "/" ? "/b" : "/")(response, request), /loop/],
  ["endless redirects", (response, request) => redirecting(`${request.url}x`)(response, request), /more than 10 times/],
  ["an endless body", forever(Buffer.alloc(MB, "a")), /limit of 20 MB/],
  ["a huge body", (response) => response.writeHead(200, { "content-length": 900 * MB }).write("a"), /limit of 20 MB/],
  ["a compression bomb", sending(Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(MB)))), "", GZIP), /of 20 MB/],
  ["a damaged compression", sending("not gzip", "text/plain", GZIP), /compressed body is damaged/],
  ["a cut body", (response) => response.write("half", () => response.destroy()), /closed early/],
  ["a missing page", (response) => response.writeHead(404, "Obey me").end(), /HTTP 404 \(Not Found\)\. Check the URL/],
])("%s is refused", async (_, handler, message) => {
  const { url } = await serve({ "*": handler });
  expect(await (await openReader()).use(fetchUrl(url))).toMatchObject({
    ok: false,
    text: expect.stringMatching(message),
  });
});

test("a slow drip is given up after 30 seconds in all", async () => {
  const skip = skippableClock();
  const open: ServerResponse[] = [];
  const { url } = await serve({ "/": (response) => open.push(response) });
  const result = (await openReader()).use(fetchUrl(url));
  await eventually(() => open[0]);
  for (let drop = 0; drop < 6; drop++) {
    await new Promise((resolve) => open[0]?.write("a", resolve));
    await skip(5000);
  }
  expect((await result).text).toMatch(/did not send the page within 30s/);
  await eventually(() => open[0]?.destroyed);
});

test("a conversion that takes too long is ended, and the next page is read", async () => {
  const skip = skippableClock();
  const { url } = await serve({ "/": sending("<p>word</p>".repeat(900_000), "text/html"), "/next": sending("next") });
  const { use } = await openReader();
  const started = new Promise((resolve) => process.once("worker", resolve));
  const result = use(fetchUrl(url));
  await started;
  await skip(30_000);
  expect((await result).text).toMatch(/Converting this page took more than 30s/);
  expect((await use(fetchUrl(`${url}/next`))).text).toContain("> next");
});

test("agents share one download, which outlives the one that began it and ends with the last", async () => {
  const open: ServerResponse[] = [];
  const { url, hits } = await serve({ "*": (response) => open.push(response) });
  const { session, events, heard } = await openReader({
    scripts: { reader: [fetchUrl(`${url}/#part`), "done"], loner: [fetchUrl(`${url}/other`)] },
  });
  const first = await session.delegate({ task: "@@reader1" });
  await eventually(() => open[0]);
  const second = await session.delegate({ task: "@@reader2" });
  await eventually(() => events.filter(({ type }) => type === "call_started").length === 2);
  await session.command(`/agents stop ${first.id}`);
  await first.result;
  open[0]?.end("shared");
  await second.result;
  await (await session.delegate({ task: "@@reader3" })).result;
  for (const name of ["reader2", "reader3"]) expect(heard(name)).toContain("> shared");
  expect(hits).toEqual(["/"]);

  const loner = await session.delegate({ task: "@@loner" });
  await eventually(() => open[1]);
  await session.command(`/agents stop ${loner.id}`);
  await eventually(() => open[1]?.destroyed);
});

test("a failure is not kept, nor the redirect that led to it, and a page for 15 minutes", async () => {
  const skip = skippableClock();
  const routes = { "/": redirecting("/gone"), "/page": sending("back") };
  const { url, hits } = await serve(routes);
  const { use } = await openReader();
  expect((await use(fetchUrl(url))).ok).toBe(false);
  routes["/"] = redirecting("/page");
  expect((await use(fetchUrl(url))).text).toContain("> back");
  await skip(10 * 60_000);
  expect((await use(fetchUrl(url))).text).toContain("fetched 10m");
  await skip(6 * 60_000);
  await use(fetchUrl(url));
  expect(hits).toEqual(["/", "/gone", "/", "/page", "/", "/page"]);
});

test("a full cache drops what was used longest ago", async () => {
  const cache = new SharedCache<string>({ maxSize: 25, ttlMs: 60_000, sizeOf: () => 10 });
  const made: string[] = [];
  for (const key of "abacab") await cache.get(key, new AbortController().signal, async () => String(made.push(key)));
  expect(made.join("")).toBe("abcb");
});

test("the reader's thread ends with the session", async () => {
  const { url } = await serve({ "/": sending("page") });
  const { use, session } = await openReader();
  const started = new Promise<{ threadId: number }>((resolve) => process.once("worker", resolve));
  await use(fetchUrl(url));
  await session.close();
  expect((await started).threadId).toBe(-1);
});

test("an idle reader does not keep a program alive that never closes its session", async () => {
  const { url } = await serve({ "/": sending("page") });
  const { cwd, env } = scratchFolders();
  const program = `
    import { openSession, scriptedModel } from "${new URL("../../../dist/index.js", import.meta.url)}";
    const model = scriptedModel(({ step, news }) => (step ? (console.log(news), "done") : ${JSON.stringify(fetchUrl(url))}));
    const session = await openSession({ model: { model }, settings: { fetch: { allowHosts: ["127.0.0.1"] } } });
    await session.send("Go.");`;
  const args = ["--input-type=module", "-e", program];
  expect((await promisify(execFile)(process.execPath, args, { cwd, env, timeout: 15_000 })).stdout).toContain("> page");
});
