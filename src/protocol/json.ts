import { attempt } from "./errors.ts";

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Undefined unless the text is JSON. */
export const jsonIn = (text: string): unknown => attempt(() => JSON.parse(text));
