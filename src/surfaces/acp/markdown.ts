// An editor reads every text as Markdown. These keep what is not Markdown as it is.
import { codeBlock } from "../../text/index.ts";

export const fenced = (text: string, language?: string): string => codeBlock(text.replace(/\n$/, ""), language);

export const escaped = (line: string): string => line.replace(/[\\`*<[]|(?<!\w)_/g, "\\$&");

/** Several lines are often a table, which needs its spaces. */
export const verbatim = (text: string): string => (text.includes("\n") ? fenced(text) : escaped(text));
