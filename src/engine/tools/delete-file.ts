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
      const place = paths.entry(input.path);
      function decide() {
        const hash = hashAt(place);
        if (hash === null) throw missing(place);
        // A file need not be read to be deleted, unless that would throw away a change that the agent does not know of.
        const read = context.seen(place.name);
        if ((read && read.hash !== hash) || unseenWriter(context, place)) throw unseenChange(context, place, hash);
        return { type: "delete", place, hash } as const;
      }
      return {
        label: place.name,
        effects: { writes: [place], repeatable: true },
        preview: () => `Delete ${decide().place.name}`,
        recover: recoverWith(paths),
        async run() {
          await files.change([place], decide, context.record, context.signal);
          return { text: `Deleted ${place.name}.` };
        },
      };
    },
  });
