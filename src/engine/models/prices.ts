// What models cost and how much they hold, from the settings or from the price list (`scripts/build-prices.mjs`).
import { createRequire } from "node:module";
import type { MatchLogic } from "@pydantic/genai-prices";
import type { TokenCount } from "./wire.ts";

/** In USD per million tokens. */
export interface Price {
  input: number;
  output: number;
  /** For input that is read from the provider's cache. Left out, that costs as much as other input. */
  cached?: number;
}

type Rate = number | { base: number; tiers: { start: number; price: number }[] };
type Rates = Partial<Record<keyof Price | "cacheWrite", Rate>>;

interface Listed {
  id: string;
  match: MatchLogic;
  contextWindow?: number;
  /** Oldest first. */
  periods: (Rates & { from: number })[];
}

export interface Listing {
  contextWindow?: number;
  costOf(tokens: TokenCount): number;
}

/** The list's name for each type of provider. */
const LISTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    anthropic: "anthropic",
    openai: "openai",
    google: "google",
    openrouter: "openrouter",
    azure: "azure",
    vertex: "google",
    bedrock: "aws",
    "amazon-bedrock": "aws",
  }),
);

const MAKERS: [family: RegExp, list: string][] = [
  [/claude-.*/, "anthropic"],
  [/gpt-\d.*/, "openai"],
  [/gemini-.*/, "google"],
];

export const isListedProvider = (type: string): boolean => LISTS.has(type);

export function costAt(rates: Rates, { input, output, cacheRead, cacheWrite }: TokenCount): number {
  // A long prompt raises the rates for the whole request.
  const rate = (price: Rate = 0) =>
    typeof price === "number" ? price : (price.tiers.findLast(({ start }) => input > start)?.price ?? price.base);
  const cached = cacheRead * rate(rates.cached ?? rates.input) + cacheWrite * rate(rates.cacheWrite ?? rates.input);
  return ((input - cacheRead - cacheWrite) * rate(rates.input) + cached + output * rate(rates.output)) / 1e6;
}

export function listingOf(type: string, id: string): Listing | undefined {
  const list = LISTS.get(type);
  const listed = list && findIn(list, id);
  if (!listed) return undefined;
  const { contextWindow, periods } = listed;
  const ratesNow = () => periods.findLast(({ from }) => from <= Date.now()) ?? periods[0] ?? {};
  return { contextWindow, costOf: (tokens) => costAt(ratesNow(), tokens) };
}

/** The listed model that is most like this one: the same model at its maker's, else the newest of its family. */
export function closestListing(id: string): { id: string; contextWindow: number } | undefined {
  const [family, list] = MAKERS.find(([each]) => each.test(id)) ?? [];
  const name = family?.exec(id)?.[0];
  if (!name || !list) return undefined;
  const wordsOf = (text: string): string[] => text.match(/[a-z]{2,}/g) ?? [];
  const versionOf = (text: string) => Number(/\d+([-.]\d(?!\d))?/.exec(text)?.[0].replace("-", ".") ?? 0);
  const words = wordsOf(name);
  const shared = (other: string) => wordsOf(other).filter((word) => words.includes(word)).length;
  const same = findIn(list, name);
  const [best] = (same?.contextWindow ? [same] : modelsIn(list))
    .filter((model) => model.contextWindow && wordsOf(model.id)[0] === words[0])
    .toSorted((a, b) => shared(b.id) - shared(a.id) || versionOf(b.id) - versionOf(a.id) || a.id.length - b.id.length);
  return best?.contextWindow ? { id: best.id, contextWindow: best.contextWindow } : undefined;
}

const modelsIn = (list: string): Listed[] => createRequire(import.meta.url)(`#prices/${list}`);

function findIn(list: string, id: string): Listed | undefined {
  const find = (name: string) => modelsIn(list).find(({ match }) => matches(match, name));
  const name = id.toLowerCase();
  return find(name) ?? find(name.replace(/-(20\d\d)(\d\d)(\d\d)\b/, "-$1-$2-$3"));
}

function matches(rule: MatchLogic, id: string): boolean {
  if ("or" in rule) return rule.or.some((each) => matches(each, id));
  if ("and" in rule) return rule.and.every((each) => matches(each, id));
  if ("equals" in rule) return id === rule.equals.toLowerCase();
  if ("starts_with" in rule) return id.startsWith(rule.starts_with.toLowerCase());
  if ("ends_with" in rule) return id.endsWith(rule.ends_with.toLowerCase());
  if ("contains" in rule) return id.includes(rule.contains.toLowerCase());
  return new RegExp(rule.regex).test(id);
}
