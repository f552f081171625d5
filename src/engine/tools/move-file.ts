import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { hashAt, missing } from "../workspace/index.ts";
import { filePath, path } from "./arguments.ts";
import { recoverWith } from "./changing.ts";
import type { ToolServices } from "./services.ts";

export const moveFile = ({ pathsOf, files }: ToolServices): Tool =>
  defineTool({
    name: "move_file",
    description: "Move or rename one file. It never overwrites.",
    input: z.strictObject({ from: path, to: filePath }),
    plan(input, context) {
      const paths = pathsOf(context.agent.id);
      const [from, to] = [paths.entry(input.from), paths.entry(input.to)];
      function decide() {
        const hash = hashAt(from);
        if (hash === null) throw missing(from);
        if (hashAt(to) !== null) throw refusal(`${to.name} already exists. Delete it first, or pick another name.`);
        return { type: "move", from, to, hash } as const;
      }
      return {
        label: `${from.name} to ${to.name}`,
        effects: { reads: [from], writes: [from, to], repeatable: true },
        preview: () => `Move ${decide().from.name} to ${to.name}`,
        recover: recoverWith(paths),
        async run() {
          await files.change([from, to], decide, context.record, context.signal);
          const read = context.seen(from.name);
          return { text: `Moved ${from.name} to ${to.name}.`, wrote: read && { ...read, path: to.name } };
        },
      };
    },
  });
