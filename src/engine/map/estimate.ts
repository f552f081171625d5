// What can be told of a map's requests before any is sent.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Json, JsonSchema, Usage } from "../../protocol/index.ts";
import { counted, firstFew, weightOf } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import { type AgentConfig, roomOf, tokensIn } from "../loop/index.ts";
import type { Items } from "./sources.ts";
import { fieldOf, keyOf, namesIn, textOf } from "./template.ts";

interface Plan extends Items {
  ref: string;
  task: string;
  root: string;
  outputSchema?: JsonSchema;
}

/** Goes by sizes, and reads no file. */
export function estimateOf(
  config: AgentConfig,
  { ref, task, root, outputSchema, items, isOfFiles }: Plan,
): { estimate: Usage; warnings: string[] } {
  const names = namesIn(task);
  function weightIn(item: Json, name: string): number {
    const isContent = isOfFiles && keyOf(name) === "content";
    if (isContent) return attempt(() => statSync(resolve(root, textOf(item))).size) ?? 0;
    return weightOf(textOf(fieldOf(item, name) ?? (keyOf(name) === "item" ? item : "")));
  }
  const [fixed, room] = [weightOf(task), roomOf(config)];
  const shared = config.weight + weightOf(JSON.stringify(outputSchema) ?? "");
  const tooLarge: string[] = [];
  let sum = 0;
  for (const [index, item] of items.entries()) {
    const weight = names.reduce((total, name) => total + weightIn(item, name), fixed);
    if (weight > room) tooLarge.push(`${ref}.${index}`);
    else sum += weight + shared;
  }
  const inputTokens = tokensIn(sum);
  const tokens = { input: Math.round(inputTokens / items.length), output: 0, cacheRead: 0, cacheWrite: 0 };
  const each = config.model.costOf?.(tokens);
  const seesNoFile = isOfFiles && config.specs.length === 0 && !names.some((name) => keyOf(name) === "content");
  const warnings = [
    tooLarge.length > 0 &&
      `The context window of ${config.model.name} seems too small for ${counted(tooLarge.length, "item")}, which will fail unsent: ${firstFew(tooLarge, 5)}.`,
    seesNoFile && "This kind of agent has no tools, so without {{content}} it gets only the name of each file.",
  ];
  return {
    estimate: { inputTokens, outputTokens: 0, costUsd: each === undefined ? null : each * items.length },
    warnings: warnings.filter((warning) => warning !== false),
  };
}
