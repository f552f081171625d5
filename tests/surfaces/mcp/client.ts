// The official MCP client, on the built `flotilla mcp`.
import { Client, type ElicitRequest, type ElicitResult, type RequestOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { cliArgs, type openWorld } from "../../support/cli.ts";

interface Options {
  args?: string[];
  /** Speaks revision 2026-07-28, in which forms come as replies. */
  modern?: boolean;
  onForm?(form: ElicitRequest["params"]): ElicitResult | Promise<ElicitResult>;
}

export async function connect(
  world: Awaited<ReturnType<typeof openWorld>>,
  { args = [], modern, onForm }: Options = {},
) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [...cliArgs(), "mcp", ...args],
    cwd: world.cwd,
    env: world.env as Record<string, string>,
    stderr: "ignore",
  });
  const client = new Client(
    { name: "test", version: "1" },
    {
      capabilities: onForm ? { elicitation: { form: {} } } : {},
      ...(modern && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    },
  );
  if (onForm) client.setRequestHandler("elicitation/create", ({ params }) => onForm(params));
  const closed = new Promise<void>((resolve) => {
    client.onclose = resolve;
  });
  onTestFinished(() => client.close());
  await client.connect(transport);

  /** The text of an error starts with `ERROR`. */
  async function call(name: string, input: Record<string, unknown> = {}, options?: RequestOptions) {
    const { content, isError } = await client.callTool({ name, arguments: input }, options);
    return (isError ? "ERROR " : "") + content.map((part) => (part.type === "text" ? part.text : "")).join("");
  }

  async function kill() {
    if (transport.pid) process.kill(transport.pid, "SIGKILL");
    await closed;
  }

  return { client, call, kill };
}
