// Puts a section into a Markdown document, leaving every other byte as it is.
import { refusal } from "../../protocol/index.ts";
import { applyEdit } from "./edit.ts";
import { checkEncodable } from "./encoding.ts";
import { MAX_FILE_BYTES } from "./versions.ts";

const levelOf = (heading: string): number => heading.indexOf(" ");
const titleOf = (heading: string): string => heading.replace(/^#+/, "").trim();

/** `written` are the headings known to begin a section, as opposed to those inside one. */
export function placeSection(
  name: string,
  bytes: Buffer | undefined,
  { heading, content }: { heading: string; content: string },
  written: readonly string[],
): { bytes: Buffer; replaces: boolean } {
  if (bytes) checkEncodable(name, bytes, heading + content);
  // Models often begin the content with its heading again.
  const body = content.replace(/^\s*#{1,6} .*/, (first) => (titleOf(first.trim()) === titleOf(heading) ? "" : first));
  // A fence left open would hide every later heading.
  const section = `${heading}\n\n${body.replace(/^\s*\n/, "").trimEnd()}\n${outlineOf(body).openFence ?? ""}`.trimEnd();
  const document = new TextDecoder().decode(bytes);
  const oldText = sectionIn(document, heading, written);
  if (bytes && oldText)
    return { bytes: applyEdit(name, bytes, { oldText, newText: section, everywhere: false }).bytes, replaces: true };

  const gap = /^$|\n\r?\n$/.test(document.slice(-3)) ? "" : document.endsWith("\n") ? "\n" : "\n\n";
  const added = `${gap}${section}\n`.replace(
    /\r?\n/g,
    document[document.lastIndexOf("\n") - 1] === "\r" ? "\r\n" : "\n",
  );
  const longer = Buffer.concat([bytes ?? Buffer.alloc(0), Buffer.from(added)]);
  if (longer.length > MAX_FILE_BYTES) throw refusal(`${name} would be larger than 16 MB. Go on in another file.`);
  return { bytes: longer, replaces: false };
}

function sectionIn(document: string, heading: string, written: readonly string[]): string | undefined {
  const { headings } = outlineOf(document);
  // Each chapter may have its own "Exercises". A heading such as "2.1 Tides" is the same wherever it stands.
  const isRepeatable = written.includes(heading) && !/\d\.\d/.test(heading);
  const parent = headings.findLast(
    ({ line }) => isRepeatable && written.includes(line) && levelOf(line) < levelOf(heading),
  );
  const start = headings.find(({ line, at }) => line === heading && at >= (parent?.at ?? 0))?.at;
  if (start === undefined) return undefined;
  // A heading inside one of the agent's own sections does not make that part a section of its own.
  if (
    written.length > 0 &&
    !written.includes(heading) &&
    headings.some(({ line, at }) => at < start && written.includes(line))
  )
    return undefined;
  const ends = (line: string) =>
    written.includes(line) || (!written.includes(heading) && levelOf(line) <= levelOf(heading));
  return document.slice(start, headings.find(({ line, at }) => at > start && ends(line))?.at).trimEnd();
}

function outlineOf(document: string): { headings: { line: string; at: number }[]; openFence?: string } {
  let fence: string | undefined;
  const lines = [...document.matchAll(/^(?:#{1,6} | {0,3}(`{3,}(?!.*`)|~{3,})).*/gm)];
  const headings = lines.flatMap(({ 0: line, 1: mark, index }) => {
    // A mark with a language after it closes nothing.
    if (mark && (!fence || (mark.startsWith(fence) && line.trim() === mark))) fence = fence ? undefined : mark;
    return mark || fence ? [] : { line: line.trimEnd(), at: index };
  });
  return { headings, openFence: fence };
}
