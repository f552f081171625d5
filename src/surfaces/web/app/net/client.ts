// The protocol's client over the web API. It reconnects by itself, and each connection starts with a snapshot.
import { createParser } from "eventsource-parser";
import type { Client, Reply, Update } from "../../../../protocol/index.ts";
import { ApiFailure, api, fetchApi } from "./api.ts";

const RETRY_MS = { first: 100, longest: 2000 };
/** The server sends a heartbeat every 15 s. */
const IDLE_TIMEOUT_MS = 40_000;
/** A browser allows six connections to a host, so tabs that are out of sight give theirs up. */
const HIDDEN_MS = 5000;

export interface ConnectionListener {
  onDrop(): void;
  /** The server refused the session, and a retry would not help. */
  onRefusal(failure: ApiFailure): void;
}

export function clientOf(sessionId: string, { onDrop, onRefusal }: ConnectionListener): Client {
  const path = `/sessions/${encodeURIComponent(sessionId)}`;

  async function follow(listener: (update: Update) => void, stopped: AbortSignal): Promise<void> {
    for (let delay = RETRY_MS.first; !stopped.aborted; delay = Math.min(delay * 2, RETRY_MS.longest)) {
      const failure = await read(`${path}/events`, stopped, (update) => {
        listener(update);
        delay = RETRY_MS.first;
      }).catch((error: unknown) => error);
      if (stopped.aborted) return;
      if (failure instanceof ApiFailure && failure.code !== "offline") return onRefusal(failure);
      onDrop();
      await new Promise((resolve) => setTimeout(resolve, delay));
      while (document.hidden && !stopped.aborted) await visibilityChange();
    }
  }

  return {
    request: (command) => api.post<Reply>(`${path}/commands`, command),
    watch(listener) {
      const stopping = new AbortController();
      void follow(listener, stopping.signal);
      return () => stopping.abort();
    },
  };
}

const visibilityChange = (): Promise<unknown> =>
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

async function read(path: string, stopped: AbortSignal, listener: (update: Update) => void): Promise<void> {
  const disconnect = new AbortController();
  let receivedAt = Date.now();
  let seenAt = Date.now();
  const watchdog = setInterval(() => {
    if (!document.hidden) seenAt = Date.now();
    if (Date.now() - receivedAt > IDLE_TIMEOUT_MS || Date.now() - seenAt > HIDDEN_MS) disconnect.abort();
  }, 1000);
  try {
    const { body } = await fetchApi(path, { signal: AbortSignal.any([stopped, disconnect.signal]) });
    const parser = createParser({ onEvent: ({ data }) => listener(JSON.parse(data)) });
    const write = (text: string) => {
      receivedAt = Date.now();
      parser.feed(text);
    };
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  } finally {
    clearInterval(watchdog);
    disconnect.abort();
  }
}
