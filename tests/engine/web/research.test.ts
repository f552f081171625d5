import { expect, test } from "vitest";
import { count, delegate, together } from "../../support/library.ts";
import { HIT, startService } from "./services.ts";
import { fetchUrl, openReader, redirecting, sending, serve, webSearch } from "./site.ts";

const research = (input: object = {}) => [
  delegate("scout", { agent: "research", background: false, ...input }),
  "done",
];

test.each([
  ["shallow", 5],
  ["deep", 20],
])("%s research reads %i pages, however many it asks for at once", async (depth, most) => {
  const { url, hits } = await serve({
    "*": sending("some words"),
    "/gone": (response) => response.writeHead(404).end(),
  });
  const pages = Array.from({ length: most + 3 }, (_, n) => fetchUrl(`${url}/${n}`));
  const scout = [together(fetchUrl(`${url}/gone`), ...pages), fetchUrl(`${url}/0#again`, 5), "Found."];
  const { session, heard } = await openReader({ scripts: { main: research({ depth }), scout } });
  await session.send("Go.");
  expect(hits).toHaveLength(most + 1);
  expect(count(heard("scout"), "> some words")).toBe(most);
  expect(count(heard("scout"), `You have read your ${most} pages`)).toBe(3);
  expect(heard("scout")).toContain("> words");
  expect(/Pages read: (.*)/.exec(heard("main"))?.[1]?.split(" ")).toHaveLength(most);
});

test("a result lists the pages read, and flags links that were invented or never opened", async () => {
  const { url } = await serve({ "/old": redirecting("/new"), "/new": sending("moved") });
  const search = { provider: "searxng" as const, baseUrl: (await startService("searxng")).url };
  const invented = "https://invented.example/paper";
  const scout = [
    together(webSearch(invented), fetchUrl(`${url}/old#top`), fetchUrl(`${url}/missing`)),
    `See ${url}/new, ${url}/missing, ${HIT.url} and ${invented}.`,
  ];
  const { session, heard } = await openReader({ settings: { search }, scripts: { main: research(), scout } });
  await session.send("Go.");
  expect(heard("main")).toContain(
    [
      `Pages read: ${url}/old`,
      `Cited, but never seen, so perhaps invented: ${url}/missing ${invented}`,
      `Cited, but seen only as a link: ${HIT.url}`,
    ].join("\n"),
  );
});
