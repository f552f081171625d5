import { expect, test } from "vitest";
import { gate, MINUTE, never, skippableClock } from "../../support/wait.ts";
import { failure, type Reply, serve, TOKEN } from "./mock.ts";
import { map, numbered, openGitHub, read, TOOL } from "./support.ts";

const firstThenNormal =
  (...replies: Reply[]) =>
  () =>
    replies.shift();
const spentFor = (seconds: number) => ({
  "x-ratelimit-remaining": "0",
  "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + seconds),
});

test("the fleet shares its requests", async () => {
  const { reader, api } = await openGitHub();
  const results = await Promise.all([1, 2, 3, 4].map(() => reader().useTogether(map(), read("README.md"))));
  expect(results.flat().map(({ ok }) => ok)).toEqual(Array(8).fill(true));
  await reader().use(map("acme/tool/src"));
  expect(api.requests).toHaveLength(3);
});

test("stopping one agent leaves a shared request to the others", async () => {
  const held = gate();
  const intercept = () =>
    held
      .before("")()
      .then(() => undefined);
  const scripts = { quitter: [read("README.md"), "done"] };
  const { session, use, api, events } = await openGitHub(TOOL, { intercept, scripts });
  const quitter = await session.delegate({ agent: "github", task: "@@quitter" });
  await held.reached;
  const stayer = use(read("README.md"));
  await expect.poll(() => events.filter(({ type }) => type === "call_started").length).toBe(2);
  await session.command(`/agents stop ${quitter.id}`);
  expect((await quitter.result).status).toBe("stopped");
  held.open();
  expect((await stayer).text).toContain("# Tool");
  expect(api.requests).toHaveLength(1);
});

test("a private repository needs the token, and the error says so", async () => {
  const secret = { ...TOOL, private: true };
  const without = await openGitHub(secret);
  for (const { text } of await without.useTogether(map(), read("README.md"))) {
    expect(text).toMatch(/no repository acme\/tool.*private.*set github\.token/);
  }
  expect((await (await openGitHub(secret, { token: TOKEN })).use(read("README.md"))).ok).toBe(true);
});

test("a bad token is reported once and dropped, so public repositories still work", async () => {
  const repos = { "acme/secret": { private: true } };
  const { use, useTogether, warnings } = await openGitHub(TOOL, { token: "an-expired-token", repos });
  expect((await useTogether(map(), read("README.md"))).map(({ ok }) => ok)).toEqual([true, true]);
  expect((await use(map("acme/secret"))).text).toContain("replace github.token");
  expect(warnings()).toEqual([expect.stringContaining("rejected github.token")]);
});

test("the token follows a redirect only within its origin", async () => {
  const other = await serve(() => ({ body: { type: "file", encoding: "base64", content: btoa("elsewhere") } }));
  const intercept = firstThenNormal(
    failure(301, "", { location: "/moved" }),
    failure(302, "", { location: other.url }),
  );
  const { use, api } = await openGitHub(TOOL, { token: TOKEN, intercept });
  expect((await use(read("README.md"))).text).toContain("elsewhere");
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Bearer ${TOKEN}`));
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("the token is in no message, even where the server repeats it", async () => {
  const intercept = firstThenNormal(failure(403, `${TOKEN} is blocked by SAML`));
  const leaky = { description: TOKEN, files: { ".env": `KEY=${TOKEN}` } };
  const { use, events } = await openGitHub(leaky, { token: TOKEN, intercept });
  expect((await use(map())).text).toContain("blocked by SAML");
  expect([(await use(map())).ok, (await use(read(".env"))).ok]).toEqual([true, true]);
  expect(JSON.stringify(events)).not.toContain(TOKEN);
});

test("a short rate limit holds back every agent, and then all finish", async () => {
  const times: number[] = [];
  const intercept = () =>
    times.push(Date.now()) === 1 ? failure(429, "Slow down", { "retry-after": "1" }) : undefined;
  const { use, reader, warnings } = await openGitHub(TOOL, { intercept });
  const first = use(read("README.md"));
  await expect.poll(warnings).toEqual([expect.stringContaining("The agents wait")]);
  const results = await Promise.all([first, reader().use(read("src/index.ts"))]);
  expect(results.map(({ ok }) => ok)).toEqual([true, true]);
  const [refused = 0, ...later] = times;
  expect(Math.min(...later) - refused).toBeGreaterThanOrEqual(1000);
});

test("a long rate limit says until when and how to add a token, and is not asked again", async () => {
  const intercept = () => failure(403, "API rate limit exceeded", spentFor(1800));
  const { useTogether, api, warnings } = await openGitHub(TOOL, { intercept });
  const results = await useTogether(...Object.keys(numbered(12, (index) => `f${index}`)).map((path) => read(path)));
  for (const { text } of results) expect(text).toMatch(/until \d{4}-.* \(in (29|30)m.*set github\.token/);
  expect(api.requests.length).toBeLessThanOrEqual(4);
  expect(warnings()).toHaveLength(1);
});

test("after the hour's last request, only what the fleet already has is served", async () => {
  const body = { type: "file", encoding: "base64", content: btoa("last") };
  const { use, api } = await openGitHub(TOOL, { intercept: () => ({ body, headers: spentFor(600) }) });
  expect((await use(read("a"))).ok).toBe(true);
  expect((await use(read("b"))).text).toContain("rate limit");
  expect((await use(read("a"))).ok).toBe(true);
  expect(api.requests).toHaveLength(1);
});

test("an agent that waits out a rate limit can be stopped", async () => {
  const intercept = () => failure(403, "You have exceeded a secondary rate limit");
  const { session, warnings } = await openGitHub(TOOL, { intercept, scripts: { waiter: [map(), "done"] } });
  const { id, result } = await session.delegate({ agent: "github", task: "@@waiter" });
  await expect.poll(warnings).toEqual([expect.stringContaining("in 1m")]);
  await session.command(`/agents stop ${id}`);
  expect((await result).status).toBe("stopped");
});

test("a passing fault is retried, and a lasting one is named", async () => {
  const replies = [failure(502, "Bad gateway")];
  const { use, api } = await openGitHub(TOOL, { intercept: () => replies.shift() });
  expect((await use(read("README.md"))).ok).toBe(true);
  replies.push(...Array(3).fill(failure(503, "Unavailable")));
  expect((await use(map())).text).toMatch(/503.*Try again later/);
  replies.push({ body: Buffer.from("<html>Sign in</html>") });
  expect((await use(read("a"))).text).toContain("check github.baseUrl");
  replies.push(...Array(6).fill(failure(302, "", { location: "/again" })));
  expect((await use(read("b"))).text).toContain("in a circle");
  api.close();
  expect((await use(read("c"))).text).toMatch(/127.*refused the connection.*github.baseUrl/);
});

test("a server that never answers is given up on", async () => {
  const { use, api } = await openGitHub(TOOL, { intercept: never });
  const skip = skippableClock();
  const result = use(map());
  await expect.poll(() => api.requests.length).toBe(1);
  await skip(MINUTE);
  expect((await result).text).toContain("did not answer within 1m");
});
