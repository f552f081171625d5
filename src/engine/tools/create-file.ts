import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { checkReplaceable, diffOf, hashOf, inStyleOf, versionOf } from "../workspace/index.ts";
import { filePath } from "./arguments.ts";
import { hasSeen, recoverWith, unseenChange } from "./changing.ts";
import type { ToolServices } from "./services.ts";

export const createFile = ({ pathsOf, files }: ToolServices): Tool =>
  defineTool({
    name: "create_file",
    description:
      "Write a whole file, making its folders. To replace one you must have read all of its present content.",
    input: z.strictObject({ path: filePath, content: z.string() }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const resolved = paths.resolve(input.path);
      function decide() {
        const before = versionOf(resolved);
        if (before) checkReplaceable(resolved.name, before.bytes);
        if (before && !hasSeen(context, resolved, before.hash)) throw unseenChange(context, resolved, before.hash);
        const { text, kept } = before ? inStyleOf(before.bytes, input.content) : { text: input.content, kept: [] };
        return { type: "write", resolved, before, bytes: Buffer.from(text), kept } as const;
      }
      return {
        label: resolved.name,
        effects: { writes: [resolved], repeatable: true },
        preview() {
          const { before, bytes } = decide();
          return diffOf(resolved.name, before?.bytes, bytes);
        },
        recover(changes) {
          const result = recoverWith(paths)(changes);
          const hash = changes[0]?.after;
          return result && result.ok !== false && hash ? { ...result, wrote: { path: resolved.name, hash } } : result;
        },
        async run() {
          const { before, bytes, kept } = await files.change([resolved], decide, context.record, context.signal);
          const style = kept.length > 0 ? `, keeping its ${kept.join(" and ")}` : "";
          return {
            text: `${before ? "Replaced" : "Created"} ${resolved.name}${style}.`,
            wrote: { path: resolved.name, hash: hashOf(bytes) },
            diff: diffOf(resolved.name, before?.bytes, bytes),
          };
        },
      };
    },
  });
