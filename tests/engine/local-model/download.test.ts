import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { download } from "../../../src/engine/local-model/download.ts";
import { capacityFor, DEFAULT_MODEL } from "../../../src/engine/local-model/requirements.ts";
import { scratchFolders } from "../../support/library.ts";
import { begin, serve } from "./fixtures.ts";

const BODY = Array.from({ length: 5000 }, (_, index) => index).join();
const FILE = {
  repository: "maker/tiny",
  revision: "c0ffee",
  file: "tiny.gguf",
  bytes: BODY.length,
  sha256: createHash("sha256").update(BODY).digest("hex"),
};
const whole: Parameters<typeof serve>[0] = (request, response) =>
  response.end(BODY.slice(begin(request, response, BODY.length)));

function folderWith(part?: string) {
  const { cwd, read } = scratchFolders(part ? { "tiny.gguf.part": part } : {});
  const { signal } = new AbortController();
  const fetchFrom = (hub: string) =>
    download({ ...FILE, hub: new URL(hub), path: join(cwd, FILE.file), signal, onProgress: () => {} });
  return { fetchFrom, read, files: () => readdirSync(cwd) };
}

test("a part is resumed through the hub's redirect", async () => {
  const storage = await serve(whole);
  const hub = await serve((_, response) => response.writeHead(302, { location: `${storage.url}/blob` }).end());
  const { fetchFrom, read, files } = folderWith(BODY.slice(0, 1000));
  await fetchFrom(`${hub.url}/mirror/`);
  expect(hub.seen[0].url).toBe("/mirror/maker/tiny/resolve/c0ffee/tiny.gguf");
  expect(storage.seen).toEqual([{ url: "/blob", range: "bytes=1000-" }]);
  expect([files(), read("tiny.gguf")]).toEqual([["tiny.gguf"], BODY]);
});

test("a server that ignores the range starts the file again", async () => {
  const { fetchFrom, read } = folderWith(BODY.slice(0, 1000));
  await fetchFrom((await serve((_, response) => response.end(BODY))).url);
  expect(read("tiny.gguf")).toBe(BODY);
});

test("a broken connection is explained, and the next try finishes", async () => {
  const broken = await serve((request, response) => {
    begin(request, response, BODY.length);
    response.write(BODY.slice(0, 2000), () => response.destroy());
  });
  const { fetchFrom, read } = folderWith();
  await expect(fetchFrom(broken.url)).rejects.toThrow(/closed early.*is kept/);
  await fetchFrom((await serve(whole)).url);
  expect(read("tiny.gguf")).toBe(BODY);
});

test("a failure after a redirect names the host that failed", async () => {
  const storage = await serve((_, response) => response.destroy());
  const hub = await serve((_, response) => response.writeHead(302, { location: `${storage.url}/blob` }).end());
  await expect(folderWith().fetchFrom(hub.url)).rejects.toThrow(`Could not read from ${new URL(storage.url).host}`);
});

test("a login page leaves the part as it was", async () => {
  const login = await serve((_, response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>Log in"));
  const { fetchFrom, read } = folderWith(BODY.slice(0, 1000));
  await expect(fetchFrom(login.url)).rejects.toThrow(/a web page.*is kept/);
  expect(read("tiny.gguf.part")).toBe(BODY.slice(0, 1000));
});

test("a wrong checksum deletes the file", async () => {
  const { fetchFrom, files } = folderWith("damaged");
  await expect(fetchFrom((await serve(whole)).url)).rejects.toThrow(/wrong SHA-256 checksum, so it was deleted/);
  expect(files()).toEqual([]);
});

test.each([
  [403, /HTTP 403.*HF_ENDPOINT/],
  [503, /HTTP 503.*later/],
  [200, /has 7 bytes, not/],
])("an answer of %i that is not the file leaves the part alone", async (status, message) => {
  const hub = await serve((_, response) => response.writeHead(status, { "content-length": 7 }).end("Sign in"));
  const { fetchFrom, read } = folderWith("0,1");
  await expect(fetchFrom(hub.url)).rejects.toThrow(message);
  expect(read("tiny.gguf.part")).toBe("0,1");
});

test("the proxy is obeyed", async () => {
  const proxy = await serve(whole);
  vi.stubEnv("HTTP_PROXY", proxy.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  await folderWith().fetchFrom("http://hub.invalid");
  expect(proxy.seen[0].url).toBe("http://hub.invalid/maker/tiny/resolve/c0ffee/tiny.gguf");
});

test.each([
  [32, 4, 32_768, true],
  [7, 2, 32_768, true],
  [5.5, 2, 16_384, true],
  [3, 1, 16_384, false],
])("%d GB of memory give %i sequences of %i tokens", (gigabytes, maxRequests, contextWindow, fits) => {
  const { capacity, memory } = capacityFor({ ...DEFAULT_MODEL, isDefault: true }, gigabytes * 1e9);
  expect([capacity, memory <= gigabytes * 1e9]).toEqual([{ maxRequests, contextWindow }, fits]);
});
