import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { hashAt, missing } from "../workspace/index.ts";
import { path } from "./arguments.ts";
import { recoverWith, unseenChange, unseenWriter } from "./changing.ts";
import type { ToolServices } from "./services.ts";

export const deleteFile = ({ pathsOf, files }: ToolServices): Tool =>
  defineTool({
    name: "delete_file",
    description: "Delete one file.",
    input: z.strictObject({ path }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const resolved = paths.entry(input.path);
      function decide() {
        const hash = hashAt(resolved);
        if (hash === null) throw missing(resolved);
        // A file need not be read to be deleted, unless that would throw away a change that the agent does not know of.
        const read = context.seen(resolved.name);
        if ((read && read.hash !== hash) || unseenWriter(context, resolved))
          throw unseenChange(context, resolved, hash);
        return { type: "delete", resolved, hash } as const;
      }
      return {
        label: resolved.name,
        effects: { writes: [resolved], repeatable: true },
        preview: () => `Delete ${decide().resolved.name}`,
        recover: recoverWith(paths),
        async run() {
          await files.change([resolved], decide, context.record, context.signal);
          return { text: `Deleted ${resolved.name}.` };
        },
      };
    },
  });
