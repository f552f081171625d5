import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { serveHttp } from "../../support/http.ts";
import { call, count, openFleet, together } from "../../support/library.ts";
import { sdkServer } from "./sdk-server.mjs";
import { pidsIn, program, warningsIn } from "./servers.ts";

const permissions = { mode: "all" } as const;

const sdkProgram = (legacy: "serve" | "reject") => ({
  command: process.execPath,
  args: [fileURLToPath(new URL("sdk-server.mjs", import.meta.url)), legacy],
});

async function sdkListening(legacy: "stateless" | "reject") {
  const handler = createMcpHandler(sdkServer, { legacy });
  const { url } = await serveHttp(async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    const answer = await handler.fetch(new Request(url, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  return { type: "http" as const, url };
}

test("servers of the official SDK work with and without initialize, and structured content comes once", async () => {
  const mcpServers = {
    a: sdkProgram("reject"),
    b: await sdkListening("reject"),
    c: sdkProgram("serve"),
    d: await sdkListening("stateless"),
  };
  const calls = Object.keys(mcpServers).map((region) => call(`mcp__${region}__where`, { region }));
  const { session, heard, events } = await openFleet(
    { main: [together(...calls, call("mcp__a__summary"), call("mcp__d__repeat")), "Done."] },
    { settings: { permissions, mcpServers } },
  );
  await session.send("Go");
  expect(warningsIn(events)).toBe("");
  for (const text of ["modern in a", "modern in b", "legacy in c", "legacy in d", 'Found 2 rows.\n> {"rows":[1,2]}'])
    expect(heard("main")).toContain(text);
  expect(count(heard("main"), '"once"')).toBe(1);
});

test("an older server is started once and hears initialize first, and a refusal keeps its cause", async () => {
  const { session, read, events } = await openFleet(
    { main: ["Done."] },
    {
      files: { "other/keep": "" },
      settings: { mcpServers: { old: program("strict"), other: { ...program("refusing"), cwd: "other" } } },
    },
  );
  await session.send("Go");
  expect(pidsIn(read("mcp.log"))).toHaveLength(1);
  expect(read("mcp.log")).not.toContain("server/discover");
  expect(warningsIn(events)).toMatch(/^The MCP server other did not start: [^\n]*no licence[^\n]*$/);
});
