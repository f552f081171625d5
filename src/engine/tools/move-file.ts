import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../agent/index.ts";
import { hashAt, missing, type Workspace } from "../workspace/index.ts";
import { filePath, path } from "./arguments.ts";
import { recoverWith } from "./changing.ts";

export const moveFile = ({ placesOf, files }: Workspace): Tool =>
  defineTool({
    name: "move_file",
    description: "Move or rename one file. It never overwrites.",
    input: z.strictObject({ from: path, to: filePath }),
    plan(input, context) {
      const places = placesOf(context.agent.id);
      const [from, to] = [places.entry(input.from), places.entry(input.to)];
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
        recover: recoverWith(places),
        async run() {
          await files.change([from, to], decide, context.record, context.signal);
          const sighting = context.seen(from.name);
          return { text: `Moved ${from.name} to ${to.name}.`, wrote: sighting && { ...sighting, path: to.name } };
        },
      };
    },
  });
