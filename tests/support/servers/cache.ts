// Prompt caching. Entries never expire: no test lasts the five minutes that the shortest real one does.
import { digest, tokensIn } from "./encoding.ts";

export interface CacheUse {
  read: number;
  written: number;
  /** Makes the written entries readable. Called when the response starts. */
  commit(): void;
}

export interface Prefix {
  hash: string;
  tokens: number;
}

const withoutMarks = (key: string, value: unknown) => (key === "cache_control" ? undefined : value);

/** For each piece of a prompt, the prefix that ends with it. */
export function prefixesOf(pieces: unknown[]): Prefix[] {
  let prefix = { hash: "", tokens: 0 };
  return pieces.map((piece) => {
    const json = JSON.stringify(piece ?? null, withoutMarks);
    prefix = { hash: digest(prefix.hash + json), tokens: prefix.tokens + tokensIn(json) };
    return prefix;
  });
}

/** A cache that needs no marks: it finds the longest prefix seen before in the same scope. */
export function automaticCache(stepTokens: number) {
  const seen = new Set<string>();
  return (scope: string, pieces: unknown[], minimumTokens: number): CacheUse => {
    const prefixes = prefixesOf(pieces).filter(({ tokens }) => tokens >= minimumTokens);
    const size = (prefix?: Prefix) => Math.floor((prefix?.tokens ?? 0) / stepTokens) * stepTokens;
    const read = size(prefixes.findLast(({ hash }) => seen.has(scope + hash)));
    return {
      read,
      written: size(prefixes.at(-1)) - read,
      commit() {
        for (const { hash } of prefixes) seen.add(scope + hash);
      },
    };
  };
}
