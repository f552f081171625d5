// Looking at values of unknown shape: whatever was thrown, and JSON.

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The system's code for an error, such as `ENOENT`. */
export const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error ? String(error.code) : undefined;

/** Undefined if it throws. */
export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Undefined unless the text is JSON. */
export const jsonIn = (text: string): unknown => attempt(() => JSON.parse(text));

/** The member of `keywords` that `text` spells, in any letter case. */
export const keywordIn = <Keyword extends string>(keywords: readonly Keyword[], text: string): Keyword | undefined =>
  keywords.find((keyword) => keyword === text.trim().toLowerCase());
