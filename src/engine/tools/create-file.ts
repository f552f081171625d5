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
      const place = paths.resolve(input.path);
      const bytes = Buffer.from(input.content);
      const wrote = { path: place.name, hash: hashOf(bytes) };
      function decide() {
        const before = versionOf(place);
        if (before && !hasSeen(context, place, before.hash)) throw unseenChange(context, place, before.hash);
        return { type: "write", place, before, bytes } as const;
      }
      return {
        label: place.name,
        effects: { writes: [place], repeatable: true },
        preview: () => diffOf(place.name, decide().before?.bytes, bytes),
        recover(changes) {
          const result = recoverWith(paths)(changes);
          return result?.ok === false ? result : result && { ...result, wrote };
        },
        async run() {
          const { before } = await files.change([place], decide, context.record, context.signal);
          return {
            text: `${before ? "Replaced" : "Created"} ${place.name}.`,
            wrote,
            diff: diffOf(place.name, before?.bytes, bytes),
          };
        },
      };
    },
  });
