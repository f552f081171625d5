// What the wires' rules are written with.
import type { HttpError } from "./types.ts";

export const API_KEY = "test-key";
export const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;

export class Refusal extends Error {
  /** Set where the service answers with something other than its plain 400. */
  readonly response?: HttpError;

  constructor(message: string, response?: HttpError) {
    super(message);
    this.response = response;
  }
}

/** A refusal that no client could foresee, and so no violation. */
export class Decline extends Refusal {}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

/** Runs rules, and throws something else in place of their refusal. */
export function recast(check: () => void, change: (refusal: Refusal) => Refusal) {
  try {
    check();
  } catch (error) {
    throw error instanceof Refusal ? change(error) : error;
  }
}

export const declined = ({ message, response }: Refusal) => new Decline(message, response);

export type Schema = Record<string, unknown>;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isPlainObjectSchema = (schema?: Schema) =>
  schema?.type === "object" && !(schema.oneOf || schema.anyOf || schema.allOf);

export const firstDuplicate = <T>(values: T[]) => values.find((value, index) => values.indexOf(value) !== index);

export function parseObject(json: string) {
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The version in a model id: 4.5 for both `claude-haiku-4-5-20251001` and `claude-haiku-4.5`. */
export function versionOf(model: string) {
  const [, major = 0, minor = 0] = /-(\d)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** The text of a message whose content is either a string or a list of parts. */
export const textOf = (content?: string | { text?: string }[] | null) =>
  typeof content === "string" ? content : (content ?? []).flatMap((part) => part.text ?? []).join("\n");
