// The MCP servers of one session, which its whole fleet shares. The SDK is loaded only when there is one to start.

import { oneLine } from "../../text/index.ts";
import { messageOf, unlessAborted } from "../../util/index.ts";
import type { McpServer } from "../settings/index.ts";
import type { Link } from "./link.ts";
import type { LinkSetup, McpTool, Room } from "./types.ts";

export type { McpTool };

/** Left to themselves they start after this long, which lets a surface draw its first frame first. */
const HEAD_START_MS = 250;

export interface McpSetup extends Omit<LinkSetup, "warn"> {
  servers: readonly McpServer[];
  room(): Room;
  /** Called once, with the tools of all the servers that started. */
  onReady(tools: McpTool[]): void;
}

export class McpServers {
  isReady: boolean;
  readonly #setup: McpSetup;
  #links: Link[] = [];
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
    if (!this.isReady) this.#timer = setTimeout(() => this.#startOnce(), HEAD_START_MS).unref();
  }

  /** Resolves once each server has started, failed or run out of time. */
  ready(signal: AbortSignal): Promise<void> {
    return unlessAborted(this.#startOnce(), signal);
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
    await Promise.allSettled(this.#links.map((link) => link.close()));
  }

  async #start(): Promise<void> {
    if (this.isReady) return;
    const [{ Link }, { offer }] = await Promise.all([import("./link.ts"), import("./offer.ts")]);
    if (this.#isClosed) return;
    const setup = this.#setup;
    const warn = this.#warn;
    this.#links = setup.servers.map((server) => new Link(server, { ...setup, warn }));
    const listings = await Promise.all(this.#links.map(async (link) => ({ link, listed: await link.open() })));
    if (!this.#isClosed) setup.onReady(offer(listings, setup.room(), warn));
  }
}
