// Web search over one of four providers: the rate limit, the retries, and what the user and the model are told.

import { refusal } from "../../../protocol/index.ts";
import { formatDuration } from "../../../text/index.ts";
import { messageOf } from "../../../util/index.ts";
import { isWebUrl } from "../urls.ts";
import { MAX_HITS, type SearchProvider, type SearchResults } from "./provider.ts";
import { SearchQueue } from "./queue.ts";
import { adviceOn, errorMessageIn, isRateLimited, type Reply, sendSearch } from "./replies.ts";
import { endpointOf, providerFor, type SearchSettings } from "./select-provider.ts";

export type { SearchResults } from "./provider.ts";
export type { SearchSettings } from "./select-provider.ts";

const MAX_TRIES = 3;
const FIRST_WAIT_MS = 1000;
const MAX_WAIT_MS = 30_000;
const COOL_DOWN_MS = { keyed: 60_000, keyless: 15 * 60_000 };

export interface SearchContext {
  signal: AbortSignal;
  warn(text: string): void;
}

export class Search {
  readonly #settings: SearchSettings;
  readonly #queue = new SearchQueue();
  readonly #warned = new Set<string>();

  constructor(settings: SearchSettings) {
    this.#settings = settings;
  }

  async find(query: string, { signal, warn }: SearchContext): Promise<SearchResults> {
    const warnOnce = (text: string) => {
      if (!this.#warned.has(text)) warn(text);
      this.#warned.add(text);
    };
    const provider = this.#provider(warnOnce);
    const endpoint = endpointOf(provider, this.#settings.baseUrl);
    if (provider.signUpUrl) {
      warnOnce(
        `Web searches go to ${provider.name} (${endpoint.host}), which allows a limited number without a key. The search settings choose another service or add a key.`,
      );
    }
    for (let tries = 1; ; tries++) {
      await this.#queue.turn(provider.gapMs, signal);
      const reply = await sendSearch(provider.request(query, endpoint), signal);
      const results = parseResults(provider, reply);
      if (results) return results;

      const limited = isRateLimited(provider, reply);
      const failure = `${provider.name} answered HTTP ${reply.status}. ${adviceOn(provider, reply)}`;
      const isTransient = limited || reply.status >= 500;
      const isQuota = limited && provider.signUpUrl !== undefined;
      const waitMs = reply.waitMs ?? (isQuota ? Infinity : FIRST_WAIT_MS * tries);
      if (isTransient && waitMs <= MAX_WAIT_MS) {
        this.#queue.holdFor(waitMs);
        if (tries < MAX_TRIES) continue;
      }
      if (limited || (isTransient && waitMs > MAX_WAIT_MS)) {
        const reason = isQuota ? quotaMessage(provider) : failure;
        warnOnce(reason);
        throw this.#coolDown(reason, waitMs, isQuota ? COOL_DOWN_MS.keyless : COOL_DOWN_MS.keyed);
      }
      // The user cannot fix a rejected query or a server error, so those give no warning.
      if (reply.status !== 400 && reply.status < 500) warnOnce(failure);
      throw refusal(failure + errorMessageIn(reply, this.#settings.apiKey));
    }
  }

  #provider(tell: (text: string) => void): SearchProvider {
    try {
      return providerFor(this.#settings);
    } catch (error) {
      tell(messageOf(error));
      throw refusal(`The user must correct the settings before any search works. ${messageOf(error)}`);
    }
  }

  /** Stops searching for the provider's retry delay if that is long, and otherwise for `usualMs`. */
  #coolDown(reason: string, askedMs: number, usualMs: number): Error {
    const ms = askedMs > MAX_WAIT_MS && Number.isFinite(askedMs) ? askedMs : usualMs;
    const error = (leftMs: number) =>
      refusal(`${reason} No search is sent for ${formatDuration(leftMs)}, so go on with what you have.`);
    this.#queue.rejectFor(ms, error);
    return error(ms);
  }
}

const quotaMessage = ({ name, signUpUrl }: SearchProvider): string =>
  `${name}'s allowance of searches without a key is used up. To go on, get a key at ${signUpUrl}, and set search.provider to ${name.toLowerCase()} and search.apiKey to the key in ~/.flotilla/config.yaml.`;

function parseResults(provider: SearchProvider, { status, body }: Reply): SearchResults | undefined {
  if (status !== 200) return undefined;
  try {
    const { hits, caveat } = provider.read(body);
    const usable = hits.filter(({ url }) => isWebUrl(url)).map((hit) => ({ ...hit, url: new URL(hit.url).href }));
    return { hits: usable.slice(0, MAX_HITS), caveat };
  } catch {
    return undefined;
  }
}
