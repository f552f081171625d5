// GitHub's REST API: the token, redirects, retries, and what its refusals mean.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { formatDuration, formatLocalTime, oneLine } from "../../text/index.ts";
import { jsonIn } from "../../util/index.ts";
import { ConnectionError, MB, SharedCache } from "../network/index.ts";
import { get, type HttpResponse } from "./http.ts";
import { isRateLimited, RateLimiter } from "./rate-limiter.ts";

const MAX_TRIES = 3;
const RETRY_MS = 400;
const MAX_REDIRECTS = 5;
const MAX_JSON_BYTES = 48 * MB;
const ADD_A_TOKEN = "set github.token in ~/.flotilla/config.yaml";

export interface GitHubSettings {
  baseUrl?: string;
  token?: string;
}

export interface RequestContext {
  signal: AbortSignal;
  warn(text: string): void;
}

interface BodyOptions {
  media: "" | ".object" | ".raw";
  maxBytes: number;
}

/** Not zod's own type, which the library's users would then have to install. */
type Schema<Shape> = { safeParse(value: unknown): { success: true; data: Shape } | { success: false } };

/** An answer other than 200, for the caller to explain if it knows better. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, serverMessage: string) {
    const advice = status >= 500 ? " Try again later." : "";
    super(`GitHub answered ${status}${serverMessage && `: ${JSON.stringify(serverMessage)}`}.${advice}`);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

export class Api {
  readonly baseUrl: string;
  readonly #token?: string;
  readonly #cache = new SharedCache<Buffer>({ maxSize: 64 * MB, ttlMs: 10 * 60_000, sizeOf: ({ length }) => length });
  readonly #limiter = new RateLimiter();
  #isTokenRejected = false;
  #warnedUntil = 0;

  constructor({ baseUrl = "https://api.github.com", token }: GitHubSettings) {
    this.baseUrl = baseUrl;
    this.#token = token;
  }

  async json<Shape>(
    route: string,
    shape: Schema<Shape>,
    context: RequestContext,
    media: "" | ".object" = "",
  ): Promise<Shape> {
    const parsed = shape.safeParse(this.#parse(await this.#body(route, { media, maxBytes: MAX_JSON_BYTES }, context)));
    if (parsed.success) return parsed.data;
    const { origin } = new URL(this.baseUrl);
    throw refusal(`${origin} did not answer as GitHub's API does. Have the user check github.baseUrl.`);
  }

  raw(route: string, maxBytes: number, context: RequestContext): Promise<Buffer> {
    return this.#body(route, { media: ".raw", maxBytes }, context);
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

  #body(route: string, options: BodyOptions, { signal, warn }: RequestContext): Promise<Buffer> {
    return this.#cache.get(`${options.media} ${route}`, signal, async (shared) =>
      this.#bodyIn(await this.#getWithRetries(route, options, { signal: shared, warn })),
    );
  }

  #bodyIn({ status, body }: HttpResponse): Buffer {
    if (status === 200) return body;
    if (status === 401) throw refusal(`This GitHub server shows nothing without a valid token: ${this.tokenAdvice}.`);
    const serverMessage = z.object({ message: z.string() }).safeParse(this.#parse(body)).data?.message ?? "";
    throw new ApiError(status, oneLine(serverMessage, 300));
  }

  #parse(body: Buffer): unknown {
    return jsonIn(this.withoutToken(body.toString()));
  }

  async #getWithRetries(route: string, options: BodyOptions, context: RequestContext): Promise<HttpResponse> {
    for (let tries = 1; ; tries++) {
      const isLast = tries === MAX_TRIES;
      const pause = () => sleep(tries * RETRY_MS, undefined, { signal: context.signal });
      try {
        const response = await this.#limiter.schedule(context.signal, () =>
          this.#getFollowingRedirects(route, options, context),
        );
        if (response && !isRateLimited(response)) {
          if (response.status < 500 || isLast) return response;
          await pause();
          continue;
        }
        const givesUp = isLast || !this.#limiter.isWaitShort;
        this.#warnOfLimit(context, givesUp);
        if (givesUp)
          throw refusal(`${this.#rateLimitMessage()} Go on with what you have, and say what you could not read.`);
      } catch (error) {
        if (isLast || !(error instanceof ConnectionError)) throw error;
        await pause();
      }
    }
  }

  async #getFollowingRedirects(
    route: string,
    { media, maxBytes }: BodyOptions,
    { signal, warn }: RequestContext,
  ): Promise<HttpResponse> {
    let url = new URL(this.baseUrl + route);
    const apiOrigin = url.origin;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const token = url.origin === apiOrigin ? this.#usableToken : undefined;
      const headers = {
        accept: `application/vnd.github${media}+json`,
        ...(token && { authorization: `Bearer ${token}` }),
      };
      const response = await get({ url, headers }, maxBytes, signal);
      if (response.status === 401 && token) {
        // GitHub refuses a bad token even where it needs none.
        if (!this.#isTokenRejected)
          warn("GitHub rejected github.token, so only public repositories can be read. Replace it.");
        this.#isTokenRejected = true;
        continue;
      }
      const { location } = response.headers;
      if (!location || response.status < 300 || response.status >= 400) return response;
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      if (!next || !["https:", url.protocol].includes(next.protocol)) break;
      url = next;
    }
    throw refusal(`${apiOrigin} redirects in a circle or to an unsafe address. Have the user check github.baseUrl.`);
  }

  #rateLimitMessage(): string {
    const { until } = this.#limiter;
    const when = `${formatLocalTime(until)} (in ${formatDuration(Math.max(0, until - Date.now()))})`;
    const fix = this.#isTokenRejected ? "replace github.token, which GitHub rejected" : ADD_A_TOKEN;
    const advice = this.#usableToken ? "" : ` For 5,000 requests an hour instead of 60, ${fix}.`;
    return `GitHub's rate limit holds until ${when}.${advice}`;
  }

  #warnOfLimit({ warn }: RequestContext, givesUp: boolean): void {
    if (Date.now() < this.#warnedUntil) return;
    this.#warnedUntil = this.#limiter.until;
    warn(givesUp ? this.#rateLimitMessage() : `${this.#rateLimitMessage()} The agents wait for it.`);
  }
}
