// The text of a PDF, under a heading for each page. unpdf is held at 1.6, since 1.9 does not load on Node 20.
import { extractText } from "unpdf";
import type { ConversionResult } from "./types.ts";

export async function readPdf(bytes: Uint8Array): Promise<ConversionResult> {
  let pages: string[];
  try {
    pages = (await extractText(bytes)).text;
  } catch (error) {
    const isLocked = error instanceof Error && error.name === "PasswordException";
    return { problem: `The PDF ${isLocked ? "needs a password" : "is damaged"}. Try another source.` };
  }
  if (!pages.some((page) => page.trim()))
    return { problem: "The PDF has no text that can be read: it may be a scan. Try another source." };
  return { markdown: pages.map((page, index) => `## Page ${index + 1}\n\n${withShortLeaders(page)}`).join("\n\n") };
}

const withShortLeaders = (page: string): string => page.replace(/(?: ?\.){5,}/g, " …").trim();
