import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { diffOf, hashOf, versionOf } from "../workspace/index.ts";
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
      const bytes = Buffer.from(input.content);
      const wrote = { path: resolved.name, hash: hashOf(bytes) };
      function decide() {
        const before = versionOf(resolved);
        if (before && !hasSeen(context, resolved, before.hash)) throw unseenChange(context, resolved, before.hash);
        return { type: "write", resolved, before, bytes } as const;
      }
      return {
        label: resolved.name,
        effects: { writes: [resolved], repeatable: true },
        preview: () => diffOf(resolved.name, decide().before?.bytes, bytes),
        recover(changes) {
          const result = recoverWith(paths)(changes);
          return result?.ok === false ? result : result && { ...result, wrote };
        },
        async run() {
          const { before } = await files.change([resolved], decide, context.record, context.signal);
          return {
            text: `${before ? "Replaced" : "Created"} ${resolved.name}.`,
            wrote,
            diff: diffOf(resolved.name, before?.bytes, bytes),
          };
        },
      };
    },
  });
