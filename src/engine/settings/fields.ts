// The kinds of value that a setting can hold, read as people write them.

import { misuse } from "../../protocol/index.ts";
import { oneLine, parseAmount, parseDuration } from "../../text/index.ts";
import { isSecretHeader, keywordIn } from "../../util/index.ts";
import { parseRule } from "../policy/index.ts";

export interface Field<Value = unknown> {
  /** Completes "must be …". */
  accepts: string;
  /** Undefined for a value that it does not accept. */
  read(value: unknown): Value | undefined;
  /** Never echoed in a message. */
  secret?: boolean;
}

/** `where` names the file and key, or the flag. */
export function readField<Value>(field: Field<Value>, value: unknown, where: string): Value {
  const read = field.read(value);
  if (read !== undefined) return read;
  throw misuse(
    `${where} must be ${field.accepts}${field.secret ? "" : `, not ${oneLine(JSON.stringify(value), 80)}`}.`,
  );
}

const scalar = <Value>(accepts: string, read: (text: string) => Value | undefined): Field<Value> => ({
  accepts,
  read: (value) => (typeof value === "object" ? undefined : read(String(value).trim())),
});

const matching = (accepts: string, pattern: RegExp): Field<string> =>
  scalar(accepts, (text) => (pattern.test(text) ? text : undefined));

const amount = (accepts: string, fits: (amount: number) => boolean, unit = /^/): Field<number> => ({
  accepts,
  read(value) {
    const read = typeof value === "string" ? parseAmount(value.trim().replace(unit, "")) : value;
    return typeof read === "number" && Number.isFinite(read) && fits(read) ? read : undefined;
  },
});

export const wholeNumber = (least: number): Field<number> =>
  amount(`a whole number of ${least} or more`, (value) => Number.isSafeInteger(value) && value >= least);

export const userId: Field<number> = { ...wholeNumber(1), accepts: "the number of a Telegram user, and not a name" };

export const tokenBudget: Field<number> = {
  ...wholeNumber(1),
  accepts: "a whole number of tokens above 0, such as 500000 or 500k",
};
export const usdBudget: Field<number> = amount("an amount of USD above 0, such as 2.50", (value) => value > 0, /^\$/);
export const price: Field<number> = amount("USD per million tokens, such as 3 or 0.25", (value) => value >= 0, /^\$/);

export const keyword = <Keyword extends string>(keywords: readonly Keyword[]): Field<Keyword> =>
  scalar(`one of ${keywords.join(", ")}`, (text) => keywordIn(keywords, text));

export const orKeyword = <Value, Other>(field: Field<Value>, word: string, other: Other): Field<Value | Other> => ({
  accepts: `${word} or ${field.accepts}`,
  read: (value) => (keywordIn([word], String(value)) ? other : field.read(value)),
});

export const boolean: Field<boolean> = scalar("true or false", (text) => {
  if (keywordIn(["true", "yes", "on", "1"], text)) return true;
  return keywordIn(["false", "no", "off", "0"], text) ? false : undefined;
});

// Node's timers fire at once beyond 2^31 ms.
const MAX_DURATION_MS = 500 * 3_600_000;

export const duration: Field<number> = scalar("a time with its unit, such as 90s, 5m or 1h30m, up to 500h", (text) => {
  const ms = parseDuration(text) ?? 0;
  return ms >= 1 && ms <= MAX_DURATION_MS ? Math.round(ms) : undefined;
});

export const url: Field<string> = scalar("an http or https URL, such as http://127.0.0.1:8080/v1", (text) =>
  /^https?:\/\//i.test(text) && URL.canParse(text) ? text.replace(/\/+$/, "") : undefined,
);

/** Read as a URL spells it, with the port if one is given. */
export const host: Field<string> = scalar("a host, such as wiki.internal, 10.0.0.5 or localhost:3000", (text) => {
  const bare = text.replace(/^https?:\/\/|\/$/gi, "");
  const address = `http://${/^[^[]*:.*:/.test(bare) ? `[${bare}]` : bare}`;
  if (/[/@*?#]/.test(bare) || !URL.canParse(address)) return undefined;
  return new URL(address).hostname + (/:\d+$/.exec(address)?.[0] ?? "");
});

export const apiKey: Field<string> = {
  ...matching("a key of plain characters with no spaces", /^[!-~]+$/),
  secret: true,
};
export const headerValue: Field<string> = {
  ...matching("a header's value, on one line and in plain characters", /^[ -~]+$/),
  secret: true,
};
/** It becomes part of a URL. */
export const cloudName: Field<string> = matching("a name such as us-east-1 or my-project", /^[a-z\d][a-z\d-]*$/i);
export const modelName: Field<string> = matching("provider/id, such as anthropic/claude-sonnet-5-5", /^[^\s/]+\/\S.*$/);

export const command: Field<string> = matching("a shell command, such as npm ci", /\S/);
export const innerGlob: Field<string> = matching(
  "a path or a glob within the workspace, such as .env or config/*.local.json",
  /^(?![/~!]|(.*\/)?\.\.(\/|$))./,
);

export const hostAndPort: Field<string> = matching(
  "a host and a port, such as 127.0.0.1:7233",
  /^([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i,
);
export const queue: Field<string> = matching("a name such as flotilla", /^[\w.-]{1,200}$/);
export const store: Field<string> = matching(
  "a folder's whole path, such as /mnt/shared/flotilla, or s3://bucket/prefix",
  /^(~?\/|s3:\/\/[^\s/]+(\/|$))/i,
);

export const modelOrSize: Field<string> = scalar(
  "large, medium, small, inherit or provider/id",
  (text) => keywordIn(["large", "medium", "small", "inherit"], text) ?? modelName.read(text),
);

export const rule: Field<string> = scalar('a rule such as "run_command(npm test*)" or "read_file(.env)"', (text) =>
  parseRule(text) ? text : undefined,
);

/** One item may stand for a list of one. */
export const listOf = <Value>(item: Field<Value>): Field<Value[]> => ({
  accepts: `a list, each item ${item.accepts}`,
  read(value) {
    const items = [value].flat().flatMap((entry) => (entry === null ? [] : [item.read(entry)]));
    return items.every((entry) => entry !== undefined) ? items : undefined;
  },
});

export function isSecretAt(path: readonly string[]): boolean {
  const key = path.at(-1) ?? "";
  return path.at(-2) === "headers" ? isSecretHeader(key) : /^(apiKey|token)$/.test(key);
}
