// The web as a session's agents share it: one search queue, one cache of pages, and the threads that convert them.
import type { FetchContext, Page, Pages } from "./pages/index.ts";
import type { Search, SearchContext, SearchResults, SearchSettings } from "./search/index.ts";

export type { Page } from "./pages/index.ts";
export type { SearchResults } from "./search/index.ts";
export { hostOf, pageUrl } from "./urls.ts";

interface WebSettings {
  search: SearchSettings;
  fetch: { allowHosts?: string[] };
}

/** Search and fetch are each loaded on first use, so a session that stays off the web pays nothing for it. */
export class Web {
  readonly #settings: WebSettings;
  readonly #closing = new AbortController();
  #pages?: Promise<Pages>;
  #search?: Promise<Search>;

  constructor(settings: WebSettings) {
    this.#settings = settings;
  }

  async read(url: URL, context: FetchContext): Promise<Page> {
    this.#closing.signal.throwIfAborted();
    this.#pages ??= import("./pages/index.ts").then(({ Pages }) => new Pages(this.#settings.fetch.allowHosts ?? []));
    return (await this.#pages).read(url, context);
  }

  async search(query: string, context: SearchContext): Promise<SearchResults> {
    this.#closing.signal.throwIfAborted();
    this.#search ??= import("./search/index.ts").then(({ Search }) => new Search(this.#settings.search));
    return (await this.#search).find(query, context);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await (await this.#pages)?.close();
  }
}
