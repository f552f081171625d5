import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { counted, oneLine, tailOf } from "../../text/index.ts";
import { defineTool, type Tool, type ToolResult } from "../loop/index.ts";
import { diffOf, hashOf, placeSection, versionOf } from "../workspace/index.ts";
import { filePath, words } from "./arguments.ts";
import { hasSeen, recoverWith, unseenChange } from "./changing.ts";
import type { ToolServices } from "./services.ts";

const IN_THE_FILE = "(now in the file)";
const END_SHOWN = 200;

export const writeSection = ({ pathsOf, files }: ToolServices): Tool =>
  defineTool({
    name: "write_section",
    description:
      "Append a section to a Markdown document, or replace the one with that heading. Its text then leaves your context.",
    input: z.strictObject({
      path: filePath,
      heading: words.describe(
        "Unique under its parent heading. Start it with # marks to set its level; the default is ##",
      ),
      content: z.string().refine((text) => text.trim() !== IN_THE_FILE, "must be the text of the section"),
    }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const resolved = paths.resolve(input.path);
      const heading = oneLine(input.heading, 300).replace(/^(#{1,6} *)?/, (marks) => `${marks.trim() || "##"} `);
      const written = context.run.context.sections.get(resolved.name) ?? [];
      function decide() {
        const before = versionOf(resolved);
        const { bytes, replaces } = placeSection(
          resolved.name,
          before?.bytes,
          { heading, content: input.content },
          written,
        );
        const isKnown = !before || hasSeen(context, resolved, before.hash);
        if (replaces && before && !isKnown) throw unseenChange(context, resolved, before.hash);
        if (before?.bytes.equals(bytes)) throw refusal(`${resolved.name} already has this section, word for word.`);
        return { type: "write", resolved, before, bytes, replaces, isKnown } as const;
      }
      const resultOf = (verb: string): ToolResult => ({
        text: `${verb} "${heading}" in ${resolved.name}, ${counted(input.content.match(/\S+/g)?.length ?? 0, "word")}. It ends: ${oneLine(tailOf(input.content, END_SHOWN), Infinity)}`,
        section: { path: resolved.name, heading },
        shortInput: JSON.stringify({ ...input, content: IN_THE_FILE }),
      });
      return {
        label: `${resolved.name} ${heading}`,
        effects: { reads: [resolved], writes: [resolved], repeatable: true },
        preview() {
          const { before, bytes } = decide();
          return diffOf(resolved.name, before?.bytes, bytes);
        },
        recover(changes) {
          const result = recoverWith(paths)(changes);
          return result && result.ok !== false ? resultOf("Wrote") : result;
        },
        async run() {
          const { before, bytes, replaces, isKnown } = await files.change(
            [resolved],
            decide,
            context.record,
            context.signal,
          );
          return {
            ...resultOf(replaces ? "Replaced" : "Wrote"),
            wrote: isKnown ? { path: resolved.name, hash: hashOf(bytes) } : undefined,
            diff: diffOf(resolved.name, before?.bytes, bytes),
          };
        },
      };
    },
  });
