// Requests here name only the test's own servers. Other addresses are given to functions that send nothing.
import { expect, onTestFinished, test, vi } from "vitest";
import { isLocalName, isPublicAddress } from "../../../src/engine/network/addresses.ts";
import { fetchUrl, openReader, redirecting, resolveNames, sending, serve } from "./site.ts";

const words = (text: string) => text.trim().split(/\s+/);
const REFUSED = { ok: false, text: expect.stringMatching(/private or link-local.*fetch\.allowHosts/) };

test("only addresses on the public internet are public", () => {
  const others = words(`
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.9 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.1 192.0.2.1
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 ::ffff:a9fe:1
    ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0
    fec0::1 ff02::1 100::1 nonsense`);
  expect(others.filter(isPublicAddress)).toEqual([]);
  const publics = words("8.8.8.8 172.15.0.1 172.32.0.1 100.128.0.1 2606:4700::1111 64:ff9b::808:808");
  expect(publics.filter(isPublicAddress)).toEqual(publics);
  expect(words("wiki a.internal a.localhost a.local example.com local.dev").filter(isLocalName)).toHaveLength(4);
});

test("a name is refused if any address is private, and else the connection gets the addresses that were checked", async () => {
  vi.stubGlobal("FLOTILLA_VERSION", "0");
  const { checkAddress } = await import("../../../src/engine/web/pages/guard.ts");
  const names = { "mixed.test": ["8.8.8.8", "10.0.0.1"], "fickle.test": ["8.8.8.8"] };
  resolveNames(names);
  await expect(checkAddress(new URL("http://mixed.test"), [])).rejects.toThrow(/private/);
  const lookup = await checkAddress(new URL("http://fickle.test"), []);
  names["fickle.test"] = ["10.0.0.1"];
  const found = await new Promise((resolve) => lookup?.("fickle.test", { all: true }, (_, all) => resolve(all)));
  expect(found).toEqual([{ address: "8.8.8.8", family: 4 }]);
});

test("loopback is refused in every spelling, and behind a name", async () => {
  resolveNames({ localhost: ["127.0.0.1"], "localhost.": ["127.0.0.1"], "inside.test": ["127.0.0.1"] });
  const { port, hits } = await serve({ "*": sending("inner") });
  const { useTogether } = await openReader({ permissions: { mode: "all" } }, []);
  const hosts = words(`127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. %31%32%37.0.0.1 ①②⑦.0.0.1
    [::ffff:127.0.0.1] [::ffff:7f00:1] localhost LOCALHOST. inside.test`);
  expect(await useTogether(...hosts.map((host) => fetchUrl(`http://${host}:${port}/`)))).toMatchObject(
    hosts.map(() => REFUSED),
  );
  expect(hits).toEqual([]);
});

test("an allowed port opens no other, not by a redirect either", async () => {
  const inner = await serve({ "*": sending("inner") });
  const outer = await serve({ "/": sending("outer"), "/away": redirecting(inner.url) });
  const { useTogether } = await openReader({}, [`127.0.0.1:${outer.port}`]);
  const results = await useTogether(fetchUrl(outer.url), fetchUrl(inner.url), fetchUrl(`${outer.url}/away`));
  expect(results).toMatchObject([{ ok: true }, REFUSED, REFUSED]);
  expect(inner.hits).toEqual([]);
});

test("only HTTP and HTTPS are fetched, and no login is sent", async () => {
  const { useTogether, cwd } = await openReader({ files: { "a.txt": "secret" } });
  const { url, port, hits } = await serve({ "/file": redirecting(`file://${cwd}/a.txt`) });
  const urls = [`file://${cwd}/a.txt`, `ftp://127.0.0.1:${port}/`, "data:text/plain,hi", "words", `${url}/file`];
  for (const { text } of await useTogether(...urls.map((each) => fetchUrl(each))))
    expect(text).toMatch(/starts with http:\/\/ or https:\/\//);
  expect((await useTogether(fetchUrl(`http://me:pw@127.0.0.1:${port}/`)))[0]?.text).toMatch(/user name or password/);
  expect(hits).toEqual(["/file"]);
});

test("a proxy gets the names that are not known to be private", async () => {
  resolveNames({ "inside.test": ["127.0.0.1"] });
  const proxy = await serve({ "*": sending("by proxy") });
  proxy.server.on("connect", ({ url = "" }, socket) => {
    proxy.hits.push(url);
    socket.end("HTTP/1.1 407 Login\r\ncontent-length: 0\r\n\r\n");
  });
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, proxy.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { use } = await openReader({}, []);
  expect((await use(fetchUrl("http://docs.test/a"))).text).toContain("by proxy");
  expect((await use(fetchUrl("https://docs.test/a"))).text).toMatch(/407.*proxy wants/);
  for (const host of ["inside.test", "wiki", "wiki.internal"])
    expect(await use(fetchUrl(`https://${host}:${proxy.port}/`))).toMatchObject(REFUSED);
  expect(proxy.hits).toEqual(["http://docs.test/a", "docs.test:443"]);
});
