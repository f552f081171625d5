// Cuts the genai-prices list into a small file for each provider. Loading all of it takes a fifth of a start.
import { mkdirSync, writeFileSync } from "node:fs";
import { findProvider } from "@pydantic/genai-prices";

const PROVIDERS = ["anthropic", "openai", "google", "openrouter", "azure", "aws"];

function modelsOf(providerId) {
  const { models, fallback_model_providers: others = [] } = findProvider({ providerId });
  return [...models, ...others.flatMap(modelsOf)];
}

/** A discount for some hours of the day is left out. */
const periodsOf = (prices) =>
  (Array.isArray(prices) ? prices : [{ prices }])
    .filter(({ constraint }) => !constraint || constraint.start_date)
    .map(({ constraint, prices: rates }) => ({
      from: constraint ? Date.parse(constraint.start_date) : 0,
      input: rates.input_mtok,
      output: rates.output_mtok,
      cached: rates.cache_read_mtok,
      cacheWrite: rates.cache_write_mtok,
    }));

/** Returns the file that the data is from. */
export function buildPrices() {
  mkdirSync("dist/prices", { recursive: true });
  for (const provider of PROVIDERS) {
    const models = modelsOf(provider).map(({ id, match, context_window: contextWindow, prices }) => ({
      id,
      match,
      contextWindow,
      periods: periodsOf(prices),
    }));
    writeFileSync(`dist/prices/${provider}.json`, JSON.stringify(models));
  }
  return "node_modules/@pydantic/genai-prices/dist/index.js";
}
