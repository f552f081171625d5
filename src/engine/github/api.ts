// GitHub's REST API: the token, redirects, retries, and what its refusals mean.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { formatDuration, formatLocalTime, oneLine } from "../../text/index.ts";
import { jsonIn } from "../../util/index.ts";
import { ConnectionError, MB, SharedCache } from "../network/index.ts";
import { type Answer, get } from "./http.ts";
import { isRateLimited, Pace } from "./pace.ts";

const MOST_TRIES = 3;
const RETRY_MS = 400;
const MOST_REDIRECTS = 5;
const MOST_JSON_BYTES = 48 * MB;
const ADD_A_TOKEN = "set github.token in ~/.flotilla/config.yaml";

export interface GitHubSettings {
  baseUrl?: string;
  token?: string;
}

export interface Caller {
  signal: AbortSignal;
  warn(text: string): void;
}

interface Wanted {
  media: "" | ".object" | ".raw";
  mostBytes: number;
}

/** Not zod's own type, which the library's users would then have to install. */
type Checker<Shape> = { safeParse(value: unknown): { success: true; data: Shape } | { success: false } };

/** An answer other than 200, for the caller to explain if it knows better. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, said: string) {
    const advice = status >= 500 ? " Try again later." : "";
    super(`GitHub answered ${status}${said && `: ${JSON.stringify(said)}`}.${advice}`);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

export class Api {
  readonly baseUrl: string;
  readonly #token?: string;
  readonly #cache = new SharedCache<Buffer>({ mostSize: 64 * MB, keepMs: 10 * 60_000, sizeOf: ({ length }) => length });
  readonly #pace = new Pace();
  #isTokenRejected = false;
  #warnedUntil = 0;

  constructor({ baseUrl = "https://api.github.com", token }: GitHubSettings) {
    this.baseUrl = baseUrl;
    this.#token = token;
  }

  async json<Shape>(route: string, shape: Checker<Shape>, caller: Caller, media: "" | ".object" = ""): Promise<Shape> {
    const parsed = shape.safeParse(this.#parse(await this.#body(route, { media, mostBytes: MOST_JSON_BYTES }, caller)));
    if (parsed.success) return parsed.data;
    const { origin } = new URL(this.baseUrl);
    throw refusal(`${origin} did not answer as GitHub's API does. Have the user check github.baseUrl.`);
  }

  raw(route: string, mostBytes: number, caller: Caller): Promise<Buffer> {
    return this.#body(route, { media: ".raw", mostBytes }, caller);
  }

  /** A token too short to be a real one would match ordinary words. */
  withoutToken(text: string): string {
    return this.#token && this.#token.length >= 8 ? text.replaceAll(this.#token, "[the token]") : text;
  }

  /** What the user can do to see more. */
  get tokenAdvice(): string {
    if (this.#isTokenRejected) return "the user must replace github.token, which GitHub rejected";
    return this.#token ? "the user must give github.token access to it" : `the user must ${ADD_A_TOKEN}`;
  }

  get #usableToken(): string | undefined {
    return this.#isTokenRejected ? undefined : this.#token;
  }

  #body(route: string, wanted: Wanted, { signal, warn }: Caller): Promise<Buffer> {
    return this.#cache.get(`${wanted.media} ${route}`, signal, async (shared) =>
      this.#bodyIn(await this.#persist(route, wanted, { signal: shared, warn })),
    );
  }

  #bodyIn({ status, body }: Answer): Buffer {
    if (status === 200) return body;
    if (status === 401) throw refusal(`This GitHub server shows nothing without a valid token: ${this.tokenAdvice}.`);
    const said = z.object({ message: z.string() }).safeParse(this.#parse(body)).data?.message ?? "";
    throw new ApiError(status, oneLine(said, 300));
  }

  #parse(body: Buffer): unknown {
    return jsonIn(this.withoutToken(body.toString()));
  }

  async #persist(route: string, wanted: Wanted, caller: Caller): Promise<Answer> {
    for (let tries = 1; ; tries++) {
      const isLast = tries === MOST_TRIES;
      const pause = () => sleep(tries * RETRY_MS, undefined, { signal: caller.signal });
      try {
        const answer = await this.#pace.inTurn(caller.signal, () => this.#follow(route, wanted, caller));
        if (answer && !isRateLimited(answer)) {
          if (answer.status < 500 || isLast) return answer;
          await pause();
          continue;
        }
        const givesUp = isLast || !this.#pace.isWaitShort;
        this.#warnOfLimit(caller, givesUp);
        if (givesUp) throw refusal(`${this.#limit()} Go on with what you have, and say what you could not read.`);
      } catch (error) {
        if (isLast || !(error instanceof ConnectionError)) throw error;
        await pause();
      }
    }
  }

  async #follow(route: string, { media, mostBytes }: Wanted, { signal, warn }: Caller): Promise<Answer> {
    let url = new URL(this.baseUrl + route);
    const home = url.origin;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const token = url.origin === home ? this.#usableToken : undefined;
      const headers = {
        accept: `application/vnd.github${media}+json`,
        ...(token && { authorization: `Bearer ${token}` }),
      };
      const answer = await get({ url, headers }, mostBytes, signal);
      if (answer.status === 401 && token) {
        // GitHub refuses a bad token even where it needs none.
        if (!this.#isTokenRejected)
          warn("GitHub rejected github.token, so only public repositories can be read. Replace it.");
        this.#isTokenRejected = true;
        continue;
      }
      const { location } = answer.headers;
      if (!location || answer.status < 300 || answer.status >= 400) return answer;
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      if (!next || !["https:", url.protocol].includes(next.protocol)) break;
      url = next;
    }
    throw refusal(`${home} redirects in a circle or to an unsafe address. Have the user check github.baseUrl.`);
  }

  #limit(): string {
    const { until } = this.#pace;
    const when = `${formatLocalTime(until)} (in ${formatDuration(Math.max(0, until - Date.now()))})`;
    const fix = this.#isTokenRejected ? "replace github.token, which GitHub rejected" : ADD_A_TOKEN;
    const advice = this.#usableToken ? "" : ` For 5,000 requests an hour instead of 60, ${fix}.`;
    return `GitHub's rate limit holds until ${when}.${advice}`;
  }

  #warnOfLimit({ warn }: Caller, givesUp: boolean): void {
    if (Date.now() < this.#warnedUntil) return;
    this.#warnedUntil = this.#pace.until;
    warn(givesUp ? this.#limit() : `${this.#limit()} The agents wait for it.`);
  }
}
