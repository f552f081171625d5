import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { counted } from "../../text/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { applyEdit, diffOf, hashOf, missing, versionOf } from "../workspace/index.ts";
import { flag, path } from "./arguments.ts";
import { hasSeen, recoverWith } from "./changing.ts";
import type { ToolServices } from "./services.ts";

export const editFile = ({ pathsOf, files }: ToolServices): Tool =>
  defineTool({
    name: "edit_file",
    description: "Replace old_text, which must match the file exactly and once, unless replace_all is set.",
    input: z.strictObject({
      path,
      old_text: z.string().refine((text) => text !== "", "must not be empty; create_file writes a whole file"),
      new_text: z.string(),
      replace_all: flag.optional(),
    }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const resolved = paths.resolve(input.path);
      const edit = { oldText: input.old_text, newText: input.new_text, everywhere: input.replace_all ?? false };
      function decide() {
        if (edit.oldText === edit.newText)
          throw refusal("old_text and new_text are the same, so there is nothing to change.");
        const before = versionOf(resolved);
        if (!before) throw missing(resolved);
        return { type: "write", resolved, before, ...applyEdit(resolved.name, before.bytes, edit) } as const;
      }
      return {
        label: resolved.name,
        effects: { reads: [resolved], writes: [resolved], repeatable: true },
        preview() {
          const { before, bytes } = decide();
          return diffOf(resolved.name, before.bytes, bytes);
        },
        recover: recoverWith(paths),
        async run() {
          const { before, bytes, count } = await files.change([resolved], decide, context.record, context.signal);
          // An edit that lands beside someone else's does not show the agent theirs.
          const lines = hasSeen(context, resolved, before.hash) ? undefined : 0;
          const isCurrent = context.seen(resolved.name)?.hash === before.hash;
          return {
            text: `Edited ${resolved.name}${count > 1 ? ` in ${counted(count, "place")}` : ""}.`,
            wrote: isCurrent ? { path: resolved.name, hash: hashOf(bytes), lines } : undefined,
            diff: diffOf(resolved.name, before.bytes, bytes),
          };
        },
      };
    },
  });
