// The hosts that commands in the real sandbox reach. Every server is on loopback, and no name is really looked up.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { stored } from "../../support/journal.ts";
import { call, delegate, scratchFolders } from "../../support/library.ts";
import { runCommand } from "../../support/tools.ts";
import { eventually, gate, never } from "../../support/wait.ts";
import { openSandboxed, useRealDisk, whyNoSandbox } from "./support.ts";

useRealDisk();
const reason = whyNoSandbox();
beforeEach(({ skip }) => {
  skip(reason !== undefined, reason);
  vi.spyOn(dns.promises, "lookup").mockImplementation((async (host: string) => {
    if (/^(localhost|127\.0\.0\.1|inside\.example\.com)$/.test(host)) return [{ address: "127.0.0.1", family: 4 }];
    throw new Error("not found");
  }) as never);
});

async function serve(listener: RequestListener = (_, response) => response.end("hello")) {
  const visits: string[] = [];
  const server = createServer(listener).on("request", ({ url = "" }) => visits.push(url));
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, visits };
}

/** The user's own proxy stands in for the internet. */
async function serveInternet(listener?: RequestListener) {
  const server = await serve(listener);
  vi.stubEnv("HTTP_PROXY", `http://127.0.0.1:${server.port}`);
  return server;
}

const curl = (url: string, more?: object) => runCommand(`curl -fsS ${url}`, more);

function later() {
  let give = (_: string) => {};
  const answer = new Promise<string>((resolve) => {
    give = resolve;
  });
  return { answer: () => answer, give };
}

test.each(["registry.example.com", "127.0.0.1"])("an install from %s needs one yes, and stays inside", async (host) => {
  const { cwd } = scratchFolders({ "package/package.json": '{ "name": "tiny", "version": "1.0.0" }' });
  const tarball = execFileSync("tar", ["cz", "package"], { cwd });
  const { port } = await serveInternet(({ url = "" }, response) => {
    if (url.includes("/security/")) return void response.end("{}");
    const versions = { "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: `${registry}/tiny.tgz` } } };
    response.end(url.endsWith(".tgz") ? tarball : JSON.stringify({ "dist-tags": { latest: "1.0.0" }, versions }));
  });
  const subject = host === "127.0.0.1" ? `localhost:${port}` : host;
  const registry = `http://${host === "127.0.0.1" ? `${host}:${port}` : host}`;
  const { use, read, questions } = await openSandboxed({ answer: "once", files: { "package.json": "{}" } });

  const { text } = await use(runCommand(`npm install tiny --registry ${registry}`));
  expect(text).toMatch(/added 1 package.*\[exit code 0, in the sandbox\]$/s);
  expect(read("node_modules/tiny/package.json")).toContain("1.0.0");
  expect(questions).toMatchObject([{ text: expect.stringContaining(subject), rules: [`network(${subject})`] }]);
});

test("rules hold in any spelling, a no is explained, and a grant lasts", async () => {
  const { visits } = await serveInternet();
  const answers = ["no: use the mirror", "session"];
  const { use, questions, session } = await openSandboxed({
    answer: () => answers.shift() ?? "no",
    permissions: { allow: ["network(*.Example.com)"], deny: ["network(bad.example.com)"] },
  });
  expect((await use(curl("a.example.com"))).text).toBe("hello\n[exit code 0, in the sandbox]");
  expect((await use(curl("BAD.example.com."))).text).toContain("network(bad.example.com) denies this");
  expect(questions).toEqual([]);

  const refused = await use(curl("example.org example.org:81"));
  expect(refused.text).toContain("from example.org. The user said no: use the mirror");
  expect(refused.text).not.toContain("unsandboxed");
  for (const _ of [1, 2]) expect((await use(curl("example.org"))).ok).toBe(true);
  expect(questions).toHaveLength(2);
  expect(visits).toEqual(["http://a.example.com/", "http://example.org/", "http://example.org/"]);
  expect(await session.command("/permissions")).toContain("network(example.org)");
});

test("with nobody there, the agent is told the rule, and the name is not even looked up", async () => {
  const { use } = await openSandboxed();
  expect((await use(curl("secret.example.org"))).text).toContain("the rule network(secret.example.org)");
  expect(dns.promises.lookup).not.toHaveBeenCalled();
});

test("no wildcard opens this machine, by any name, and its own yes opens a tunnel", async () => {
  const { port, visits } = await serve();
  let answer = "no";
  const { use, questions } = await openSandboxed({ answer: () => answer, permissions: { allow: ["network(*)"] } });
  for (const url of [`localhost:${port}`, `--noproxy '' 0x7f.1:${port}`, `inside.example.com:${port}`])
    expect((await use(curl(url))).ok).toBe(false);
  expect(questions.map(({ rules }) => rules)).toEqual(
    ["localhost", "127.0.0.1", "inside.example.com"].map((host) => [`network(${host}:${port})`]),
  );
  expect(visits).toEqual([]);
  answer = "once";
  expect((await use(curl(`--proxytunnel inside.example.com:${port}`))).text).toContain("hello");
});

test("a command's own server needs no yes", async () => {
  const script = `http.createServer((_, r) => r.end("own")).listen(0, function () {
    child_process.exec("curl -s localhost:" + this.address().port, (_, out) => process.exit(console.log(out)))})`;
  const { use } = await openSandboxed();
  expect((await use(runCommand(`node -e '${script}'`))).text).toContain("own\n[exit code 0");
});

test("parallel commands share one question, though only one agent may run at a time", async () => {
  await serveInternet();
  const { answer, give } = later();
  const { session, questions, heard, events } = await openSandboxed({
    answer,
    settings: { subagents: { maxConcurrent: 1 } },
    scripts: { one: [curl("example.org"), "done"], two: [curl("example.org"), "done"] },
  });
  const agents = await Promise.all(["@@one", "@@two"].map((task) => session.delegate({ task })));
  const waiting = () => events.flatMap((event) => ("status" in event && event.status === "waiting" ? event.id : []));
  await eventually(() => agents.every(({ id }) => waiting().includes(id)));
  give("once");
  await Promise.all(agents.map(({ result }) => result));
  expect([heard("one"), heard("two")]).toEqual([expect.stringContaining("hello"), expect.stringContaining("hello")]);
  expect(questions).toHaveLength(1);
});

test("the timeout stands still while the user decides", async () => {
  await serveInternet();
  const { answer, give } = later();
  const { subAgent, questions } = await openSandboxed({ answer });
  const result = subAgent().use(curl("example.org", { timeout_seconds: 3 }));
  await eventually(() => questions.length > 0);
  expect((await subAgent().use(runCommand("sleep 60", { timeout_seconds: 3 }))).text).toContain("timed out");
  give("once");
  expect((await result).text).toBe("hello\n[exit code 0, in the sandbox]");
});

test("a background command asks after its turn has ended, and a check asks too", async () => {
  await serveInternet();
  const { use, write, read, questions } = await openSandboxed({ answer: "once", scripts: { worker: ["done"] } });
  await use(runCommand("until [ -e go ]; do sleep 0.02; done; curl -so got example.org", { background: true }));
  write("go", "");
  await eventually(() => read("got") === "hello");
  const { text } = await use(delegate("worker", { check: "curl -fs example.net", background: false }));
  expect(text).toContain("passed (exit code 0, in the sandbox)");
  expect(questions).toHaveLength(2);
});

test("the question goes when its command does", async () => {
  const { use, questions, home, write } = await openSandboxed({ answer: never });
  await use(runCommand("until [ -e go ]; do sleep 0.02; done; curl example.org", { background: true }));
  write("go", "");
  await eventually(() => questions.length > 0);
  await use(call("shell_job", { id: "j1", stop: true }));
  await eventually(() => stored(home, "question_closed").length === stored(home, "question_asked").length);
});

test("a question that the end of a turn closes is asked again for the command that still waits", async () => {
  await serveInternet();
  const turn = gate();
  const answers = [never, () => "once"];
  const { session, questions, read } = await openSandboxed({
    answer: () => answers.shift()?.() ?? "no",
    scripts: { main: [curl("-o got example.org", { background: true }), turn.before("done")] },
  });
  const reply = session.send("Go.");
  await eventually(() => questions.length > 0);
  turn.open();
  await reply;
  await eventually(() => read("got") === "hello");
});

test("many large transfers at once arrive whole", async () => {
  const body = randomBytes(4_000_000);
  await serveInternet((_, response) => response.end(body));
  const { use, cwd } = await openSandboxed({ permissions: { allow: ["network(example.org)"] } });
  expect((await use(curl("--parallel -o 'got#1' 'example.org/[1-8]'"))).ok).toBe(true);
  for (let n = 1; n <= 8; n++) expect(readFileSync(join(cwd, `got${n}`)).equals(body)).toBe(true);
});
