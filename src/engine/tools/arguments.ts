// Argument types that several tools share. Small models quote their numbers and booleans, so those are read too.
import * as z from "zod";
import { REMOTE_DESCRIPTION } from "../../display/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";

const unquote = (value: unknown): unknown =>
  typeof value === "string" && /^(\d+(\.\d+)?|true|false)$/i.test(value) ? JSON.parse(value.toLowerCase()) : value;

const LONGEST_WAIT_SECONDS = 86_400;

export const words: z.ZodType<string> = z.string().refine((text) => text.trim() !== "", "must not be empty");
export const path: z.ZodType<string> = z.string().refine((text) => /^[^\0]{1,4096}$/.test(text), "must be a path");
export const filePath: z.ZodType<string> = path.refine(
  (text) => !text.endsWith("/"),
  "names a folder; give the whole path of the file",
);
export const flag: z.ZodType<boolean> = z.preprocess(unquote, z.boolean());
export const wholeNumber = (least: number): z.ZodType<number> => z.preprocess(unquote, z.int().min(least));
export const seconds: z.ZodType<number> = z.preprocess(
  unquote,
  z
    .number()
    .min(0)
    .transform((value) => Math.min(value, LONGEST_WAIT_SECONDS)),
);

/** One item may stand for a list of one. */
export const listOf = <Item>(item: z.ZodType<Item>, most: number): z.ZodType<Item[]> =>
  z.preprocess(
    // What opens like a list in JSON is a broken one. A glob may open with a bracket too, but not with a quote after it.
    (value) => (typeof value === "string" && !/^\s*\[\s*["']/.test(value) ? [value] : value),
    z.array(item).refine((items) => items.length <= most, `takes at most ${most} items`),
  );

/** Linux takes no argument longer than 128 KB. */
export const commandText: z.ZodType<string> = z
  .string()
  .refine((text) => !text.includes("\0"), "must be a command")
  .refine((text) => Buffer.byteLength(text) <= 100_000, "must be at most 100 KB; put a long script in a file");

/** Offered as text, since some providers refuse an object with no properties of its own. An object is taken too. */
export const jsonObject: z.ZodType<Record<string, unknown>> = z.preprocess(
  (value) => (typeof value === "object" && value ? JSON.stringify(value) : value),
  z.string().transform((text, context) => {
    const parsed = jsonIn(text);
    if (isRecord(parsed)) return parsed;
    context.addIssue("must be a JSON object");
    return z.NEVER;
  }),
);

/** Typed as if it were always there, since its value is optional either way. */
export const remoteArgument = (hasWorkers: boolean): { remote: z.ZodOptional<typeof flag> } =>
  hasWorkers ? { remote: flag.optional().describe(REMOTE_DESCRIPTION) } : Object();
