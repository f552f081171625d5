import * as z from "zod";
import { type FileRead, hasImageName, refusal } from "../../protocol/index.ts";
import { counted, MAX_LINES } from "../../text/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import { defineTool, type Tool, type ToolContext } from "../loop/index.ts";
import { keepImageAt, NOT_UTF8_NOTICE, type Page } from "../workspace/index.ts";
import { path, wholeNumber } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const readFile = ({ pathsOf, files, blobs }: ToolServices): Tool =>
  defineTool({
    name: "read_file",
    description: "Read an image, or a text file with line numbers. A long one comes in pages.",
    input: z.strictObject({
      path,
      offset: wholeNumber(0).optional().describe("First line, from 1"),
      limit: wholeNumber(1).optional().describe("Number of lines"),
    }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const resolved = paths.resolve(input.path);
      const offset = input.offset || 1;
      const limit = Math.min(input.limit ?? MAX_LINES, MAX_LINES);
      return {
        label: resolved.name,
        effects: { reads: [resolved], repeatable: true },
        async run() {
          if (hasImageName(resolved.name)) {
            const image = await keepImageAt(blobs, resolved);
            return { text: "It is an image, which follows.", images: [image], fingerprintText: image.hash };
          }
          const page = await files.read(resolved, { offset, limit, room: context.room, signal: context.signal });
          const total = page.whole?.lines;
          if (total && offset > total) throw refusal(`${resolved.name} has only ${counted(total, "line")}.`);
          const last = offset + page.lines.length - 1;
          const lines = page.lines.map((line, index) => `${offset + index}\t${line}`);
          if (total === 0) lines.push("(The file is empty.)");
          if (page.isGarbled) lines.push(NOT_UTF8_NOTICE);
          if (page.cut) lines.push(`[Line ${offset} is too long, and was cut. Read the rest of it with a command.]`);
          if (last < (total ?? Infinity))
            lines.push(`[Lines ${offset}-${last} of ${total ?? "many"}. The rest starts at offset ${last + 1}.]`);
          return { text: lines.join("\n"), fitted: true, read: fileReadOf(resolved, page, offset, context) };
        },
      };
    },
  });

/** Pages add up to having seen the file only if they follow one another from the top, in one version of it. */
function fileReadOf(
  { name }: ResolvedPath,
  { whole, lines, cut }: Page,
  offset: number,
  context: ToolContext,
): FileRead | undefined {
  if (!whole) return undefined;
  const earlier = context.seen(name, true);
  const known = earlier?.hash === whole.hash ? (earlier.lines ?? whole.lines) : 0;
  const seen = offset <= known + 1 && !cut ? Math.max(known, offset + lines.length - 1) : known;
  return { path: name, hash: whole.hash, lines: seen < whole.lines ? seen : undefined };
}
