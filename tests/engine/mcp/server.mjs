// A small MCP server, written without the SDK so that it can misbehave. As a program: server.mjs <manner>.
import { spawn } from "node:child_process";
import { appendFileSync, closeSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const tool = (name, more) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" }, ...more });
const text = (words) => ({ content: [{ type: "text", text: words }] });

/** Undefined leaves the call unanswered. */
const CALLS = {
  echo: ({ words }) => text(`echo: ${words}`),
  look: () => text("looked"),
  env: () => text(JSON.stringify(process.env)),
  big: ({ bytes }) => text("x".repeat(bytes)),
  fail: () => ({ ...text("no such row"), isError: true }),
  picture: () => ({
    content: ["AAAA", "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"].map((data) => ({
      type: "image",
      data,
      mimeType: "image/gif",
    })),
    structuredContent: { dots: 4 },
  }),
  hang: () => undefined,
  crash() {
    console.error("out of cheese");
    process.exit(3);
  },
};

function listFor(manner, cursor) {
  if (manner === "endless") return { tools: [tool(`t${cursor}a`), tool(`t${cursor}b`)], nextCursor: `${+cursor + 1}` };
  if (manner.endsWith(".json")) return { tools: JSON.parse(readFileSync(manner, "utf8")) };
  return { tools: Object.keys(CALLS).map((name) => tool(name, { annotations: { readOnlyHint: name === "look" } })) };
}

export function answerTo({ id, method, params = {} }, manner = "") {
  const { protocolVersion, cursor = "0", name, arguments: input } = params;
  const result = {
    initialize: () => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } }),
    "tools/list": () => listFor(manner, cursor),
    "tools/call": () =>
      (CALLS[name] ?? (() => text(name === "mirror" ? JSON.stringify(input) : `called ${name}`)))(input),
  }[method]?.();
  return result && { jsonrpc: "2.0", id, result };
}

function flood(stream, line) {
  const write = () => stream.write(line.repeat(65_536 / line.length), write);
  stream.on("error", () => {});
  write();
}

function serve(manner = "") {
  const log = (line) => appendFileSync("mcp.log", `${line}\n`);
  log(`pid ${process.pid}`);
  if (manner === "stubborn") {
    log(`pid ${spawn("sleep", ["60"], { stdio: "ignore" }).pid}`);
    process.on("SIGTERM", () => {});
    setTimeout(() => {}, 60_000);
  }
  if (manner === "dying") CALLS.crash();
  if (manner === "stdout") return flood(process.stdout, "y\n");
  if (manner === "stderr") return flood(process.stderr, "y\n");
  console.log("A banner, which is no message");
  let isInitialized = false;
  createInterface({ input: process.stdin }).on("line", (line) => {
    const message = JSON.parse(line);
    log(`${message.method} ${message.params?.name ?? ""}`.trim());
    isInitialized ||= message.method === "initialize";
    if (!isInitialized && manner === "strict") process.exit(4);
    if (manner === "refusing")
      return console.log(
        JSON.stringify({ jsonrpc: "2.0", id: message.id, error: { code: -32600, message: "no licence" } }),
      );
    const answer = manner !== "silent" && answerTo(message, manner);
    if (message.method === "tools/call") {
      if (manner === "closing") return closeSync(1);
      if (manner === "sloppy") return console.log(`working...${JSON.stringify({ ...answer, error: null })}`);
      if (manner === "invalid") answer.result = null;
    }
    if (answer) console.log(JSON.stringify(answer));
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serve(process.argv[2]);
