// The MCP servers of one session, which its whole fleet shares. The SDK is loaded only when there is one to start.

import { oneLine } from "../../text/index.ts";
import { messageOf, unlessAborted } from "../../util/index.ts";
import type { McpServer } from "../settings/index.ts";
import type { McpConnection } from "./connection.ts";
import type { ConnectionOptions, McpTool, ToolLimits } from "./types.ts";

export type { McpTool };

/** Unless needed sooner, servers start after this delay, so that a surface can draw its first frame. */
const START_DELAY_MS = 250;

export interface McpSetup extends Omit<ConnectionOptions, "warn"> {
  servers: readonly McpServer[];
  toolLimits(): ToolLimits;
  /** Called once, with the tools of all the servers that started. */
  onReady(tools: McpTool[]): void;
}

export class McpServers {
  isReady: boolean;
  readonly #setup: McpSetup;
  #connections: McpConnection[] = [];
  #tools: McpTool[] = [];
  /** By server. */
  readonly #problems = new Map<string, string[]>();
  #warn: (text: string) => void = () => {};
  #timer?: NodeJS.Timeout;
  #started?: Promise<void>;
  #isClosed = false;

  constructor(setup: McpSetup) {
    this.#setup = setup;
    this.isReady = setup.servers.length === 0;
  }

  startSoon(warn: (text: string) => void): void {
    this.#warn = (text) => this.#isClosed || warn(text);
    if (!this.isReady) this.#timer = setTimeout(() => this.#startOnce(), START_DELAY_MS).unref();
  }

  /** Resolves once each server has started, failed or run out of time. */
  ready(signal: AbortSignal): Promise<void> {
    return unlessAborted(this.#startOnce(), signal);
  }

  report(): { name: string; tools: string[]; problems: string[] }[] {
    return this.#setup.servers.map(({ name }) => ({
      name,
      tools: this.#tools.flatMap(({ server, spec }) => (server === name ? spec.name : [])),
      problems: this.#problems.get(name) ?? [],
    }));
  }

  #startOnce(): Promise<void> {
    this.#started ??= this.#start()
      .catch((error: unknown) => this.#warn(`The MCP servers could not be started: ${oneLine(messageOf(error))}`))
      .finally(() => {
        this.isReady = true;
      });
    return this.#started;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await Promise.allSettled(this.#connections.map((connection) => connection.close()));
  }

  async #start(): Promise<void> {
    if (this.isReady) return;
    const [{ McpConnection }, { selectTools }] = await Promise.all([
      import("./connection.ts"),
      import("./select-tools.ts"),
    ]);
    if (this.#isClosed) return;
    const setup = this.#setup;
    const warn = this.#warn;
    const warnOf = (name: string) => (text: string) => {
      this.#problems.set(name, [...(this.#problems.get(name) ?? []), text].slice(-3));
      warn(text);
    };
    this.#connections = setup.servers.map(
      (server) => new McpConnection(server, { ...setup, warn: warnOf(server.name) }),
    );
    const listings = await Promise.all(
      this.#connections.map(async (connection) => ({ connection, listed: await connection.open() })),
    );
    if (this.#isClosed) return;
    this.#tools = selectTools(listings, setup.toolLimits(), warn);
    setup.onReady(this.#tools);
  }
}
