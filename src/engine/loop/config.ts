// What an agent works with, and how its context window is shared out.

import { createHash } from "node:crypto";
import { type Effort, type ImageRef, MAX_MESSAGE_BYTES, misuse } from "../../protocol/index.ts";
import { formatCount, weightOf } from "../../text/index.ts";
import { type AgentContext, weightOfImages } from "../journal/index.ts";
import type { Model, ToolSpec } from "../models/index.ts";
import type { Tool } from "./tool.ts";

export interface AgentConfigParts {
  model: Model;
  system: string;
  tools: readonly Tool[];
  /** A rule denies every call to these. They are not offered, and a call is answered with that rule. */
  denied: readonly Tool[];
  effort?: Effort;
  inactivityMs: number;
  /** How long a model that is down or limited is waited for. */
  outageTimeoutMs: number;
  /** Undefined if it has been lost, as on a worker that has taken the run over. */
  readImage(hash: string): Buffer | undefined;
}

export interface AgentConfig extends AgentConfigParts {
  specs: ToolSpec[];
  /** Stands for the model, system prompt and tools. */
  author: string;
  /** The weight of the system prompt and tools. */
  weight: number;
}

/** Prose has about 4 and code about 3. Each reply brings the provider's own count, which corrects the error. */
const WEIGHT_OF_A_TOKEN = 3.6;
const MAX_OUTPUT = 50_000;
const LEAST_OUTPUT = 200;
const STEP_SHARE = 0.25;
const COMPACT_AT = 0.8;
const LEAST_GAIN = 0.1;

export const digest = (...texts: string[]): string =>
  createHash("sha256").update(texts.join("\0")).digest("hex").slice(0, 16);

export function buildConfig(parts: AgentConfigParts): AgentConfig {
  const specs = parts.tools.filter((tool) => !parts.denied.includes(tool)).map((tool) => tool.spec());
  const prefix = parts.system + JSON.stringify(specs);
  return { ...parts, specs, author: digest(parts.model.name, prefix), weight: weightOf(prefix) };
}

export const tokensIn = (weight: number): number => Math.ceil(weight / WEIGHT_OF_A_TOKEN);

/** The weight of conversation that fits beside the system prompt and tools. */
export const roomOf = ({ model, weight }: AgentConfig): number =>
  Math.floor(model.contextWindow * WEIGHT_OF_A_TOKEN) - weight;

/** The room for each of the results of one step. */
export const roomForEach = (config: AgentConfig, count: number): number =>
  Math.floor(Math.max(LEAST_OUTPUT, Math.min(MAX_OUTPUT, (roomOf(config) * STEP_SHARE) / count)));

/** The room for all the inbox messages of one step. */
export const roomForInbox = (config: AgentConfig): number =>
  Math.floor(Math.max(LEAST_OUTPUT, roomOf(config) * STEP_SHARE));

export function promptTokens(config: AgentConfig, { size, measured }: AgentContext): number {
  const guess = tokensIn(config.weight + size);
  // A server that silently drops the start of a long prompt reports too few.
  return measured ? Math.max(measured.tokens + tokensIn(size - measured.size), Math.ceil(guess * 0.7)) : guess;
}

export function isCrowded(config: AgentConfig, context: AgentContext, moreToCome: number): boolean {
  const [first] = context.messages;
  // A long task is kept word for word, so compacting gains nothing until enough has come after it.
  const gain = context.size + moreToCome - (first?.role === "user" ? weightOf(first.text) : 0);
  const isFull =
    promptTokens(config, context) + tokensIn(moreToCome) > tokensIn(config.weight + roomOf(config) * COMPACT_AT);
  return isFull && gain > roomOf(config) * LEAST_GAIN;
}

/** Refuses a message before it is stored, if no request could carry it. */
export function checkFits(text: string, config: AgentConfig, images?: readonly ImageRef[]): void {
  if (!text.trim()) throw misuse("The message is empty.");
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES)
    throw misuse("The message is longer than 2 MB. Put it in a file, and name that.");
  const weight = weightOf(text) + weightOfImages(images);
  if (weight <= roomOf(config)) return;
  const { name, contextWindow } = config.model;
  const needs = `With the system prompt and tools it comes to about ${formatCount(tokensIn(weight + config.weight))} tokens`;
  throw misuse(
    `The message does not fit. ${needs}, and the context window of ${name} holds ${formatCount(contextWindow)}. Put long text in a file and name that, or set the provider's contextWindow if it is larger.`,
  );
}
