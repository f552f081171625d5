// Pages as Markdown: redirects, the guard on addresses, the download, and the cache that the fleet shares.

import pLimit from "p-limit";
import { refusal } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import { SharedCache } from "../../network/index.ts";
import { hostOf, pageUrl } from "../urls.ts";
import { download } from "./download.ts";
import { WorkerPool } from "./worker-pool.ts";

const MAX_REDIRECTS = 10;
const MAX_CONCURRENT = 12;
const CACHED_CHARACTERS = 30_000_000;
const CACHED_MS = 15 * 60_000;

export interface Page {
  /** Where redirects ended. */
  url: string;
  markdown: string;
  fetchedAt: number;
}

export interface FetchContext {
  signal: AbortSignal;
  mayReach(host: string): boolean;
}

/** Redirects are cached one by one, so that each agent follows them under its own permissions. */
type Hop = Page | { location: string };

export class Pages {
  readonly #allowHosts: readonly string[];
  readonly #workers = new WorkerPool();
  readonly #slots = pLimit(MAX_CONCURRENT);
  readonly #closing = new AbortController();
  readonly #cache = new SharedCache<Hop>({
    maxSize: CACHED_CHARACTERS,
    ttlMs: CACHED_MS,
    sizeOf: (hop) => ("location" in hop ? hop.location : hop.markdown).length,
  });

  constructor(allowHosts: readonly string[]) {
    this.#allowHosts = allowHosts;
  }

  async read(first: URL, context: FetchContext): Promise<Page> {
    const signal = AbortSignal.any([context.signal, this.#closing.signal]);
    const passed: string[] = [];
    try {
      for (let url = first; ; ) {
        const hop = await this.#hop(url, signal);
        if (!("location" in hop)) return hop;
        passed.push(url.href);
        url = targetOf(hop.location, url);
        if (passed.includes(url.href)) throw refusal("It redirects in a loop. Try another source.");
        if (passed.length > MAX_REDIRECTS)
          throw refusal(`It redirects more than ${MAX_REDIRECTS} times. Try another source.`);
        if (hostOf(url) !== hostOf(first) && !context.mayReach(hostOf(url))) {
          throw refusal(
            `It redirects to ${url.href} and was not followed: that host needs the user's approval, or is denied. To ask, fetch that URL.`,
          );
        }
      }
    } catch (error) {
      // A redirect whose target failed is not kept, since it may change.
      if (!signal.aborted) for (const href of passed) this.#cache.delete(href);
      throw error;
    }
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#workers.close();
  }

  #hop(url: URL, signal: AbortSignal): Promise<Hop> {
    return this.#cache.get(url.href, signal, (shared) =>
      this.#slots(async () => {
        const answer = await download(url, this.#allowHosts, shared);
        if ("location" in answer) return answer;
        return { url: url.href, markdown: await this.#workers.convert(answer, shared), fetchedAt: Date.now() };
      }),
    );
  }
}

function targetOf(location: string, from: URL): URL {
  try {
    return pageUrl(URL.parse(location, from.href)?.href ?? "");
  } catch (error) {
    throw refusal(`It redirects to a URL that is refused. ${messageOf(error)}`);
  }
}
