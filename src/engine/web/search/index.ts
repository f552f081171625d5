// Web search over one of four services: the pace, the retries, and what the user and the model are told.

import { refusal } from "../../../protocol/index.ts";
import { formatDuration } from "../../../text/index.ts";
import { messageOf } from "../../../util/index.ts";
import { isWebUrl } from "../urls.ts";
import { endpointOf, type SearchSettings, serviceFor } from "./choice.ts";
import { Queue } from "./queue.ts";
import { adviceOn, complaintIn, exchange, isLimit, type Reply } from "./replies.ts";
import { type Findings, MOST_HITS, type Service } from "./service.ts";

export type { SearchSettings } from "./choice.ts";
export type { Findings } from "./service.ts";

const MOST_TRIES = 3;
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
const REST_MS = { keyed: 60_000, keyless: 15 * 60_000 };

export interface Searcher {
  signal: AbortSignal;
  warn(text: string): void;
}

export class Search {
  readonly #settings: SearchSettings;
  readonly #queue = new Queue();
  readonly #told = new Set<string>();

  constructor(settings: SearchSettings) {
    this.#settings = settings;
  }

  async find(query: string, { signal, warn }: Searcher): Promise<Findings> {
    const tellOnce = (text: string) => {
      if (!this.#told.has(text)) warn(text);
      this.#told.add(text);
    };
    const service = this.#service(tellOnce);
    const endpoint = endpointOf(service, this.#settings.baseUrl);
    if (service.keysAt) {
      tellOnce(
        `Web searches go to ${service.name} (${endpoint.host}), which allows a limited number without a key. The search settings choose another service or add a key.`,
      );
    }
    for (let tries = 1; ; tries++) {
      await this.#queue.turn(service.gapMs, signal);
      const reply = await exchange(service.request(query, endpoint), signal);
      const findings = findingsIn(service, reply);
      if (findings) return findings;

      const limited = isLimit(service, reply);
      const failure = `${service.name} answered HTTP ${reply.status}. ${adviceOn(service, reply)}`;
      const isPassing = limited || reply.status >= 500;
      const isCap = limited && service.keysAt !== undefined;
      const waitMs = reply.waitMs ?? (isCap ? Infinity : FIRST_WAIT_MS * tries);
      if (isPassing && waitMs <= LONGEST_WAIT_MS) {
        this.#queue.holdFor(waitMs);
        if (tries < MOST_TRIES) continue;
      }
      if (limited || (isPassing && waitMs > LONGEST_WAIT_MS)) {
        const reason = isCap ? capOf(service) : failure;
        tellOnce(reason);
        throw this.#rest(reason, waitMs, isCap ? REST_MS.keyless : REST_MS.keyed);
      }
      // A refused query and a failing service are nothing that the user could mend.
      if (reply.status !== 400 && reply.status < 500) tellOnce(failure);
      throw refusal(failure + complaintIn(reply, this.#settings.apiKey));
    }
  }

  #service(tell: (text: string) => void): Service {
    try {
      return serviceFor(this.#settings);
    } catch (error) {
      tell(messageOf(error));
      throw refusal(`The user must correct the settings before any search works. ${messageOf(error)}`);
    }
  }

  /** Leaves the service alone for as long as it asks, if that is long, and else for the usual time. */
  #rest(reason: string, askedMs: number, usualMs: number): Error {
    const ms = askedMs > LONGEST_WAIT_MS && Number.isFinite(askedMs) ? askedMs : usualMs;
    const error = (leftMs: number) =>
      refusal(`${reason} No search is sent for ${formatDuration(leftMs)}, so go on with what you have.`);
    this.#queue.shutFor(ms, error);
    return error(ms);
  }
}

const capOf = ({ name, keysAt }: Service): string =>
  `${name}'s allowance of searches without a key is used up. To go on, get a key at ${keysAt}, and set search.provider to ${name.toLowerCase()} and search.apiKey to the key in ~/.flotilla/config.yaml.`;

function findingsIn(service: Service, { status, body }: Reply): Findings | undefined {
  if (status !== 200) return undefined;
  try {
    const { hits, caveat } = service.read(body);
    const usable = hits.filter(({ url }) => isWebUrl(url)).map((hit) => ({ ...hit, url: new URL(hit.url).href }));
    return { hits: usable.slice(0, MOST_HITS), caveat };
  } catch {
    return undefined;
  }
}
