import { opendir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { missing } from "../workspace/index.ts";
import type { ToolServices } from "./services.ts";

const MOST_ENTRIES = 20_000;

export const listDir = ({ pathsOf }: ToolServices): Tool =>
  defineTool({
    name: "list_dir",
    description: "List a folder, by default the workspace. Folders end in /.",
    input: z.strictObject({ path: z.string().optional() }),
    plan(input, { agent }) {
      const paths = pathsOf(agent.id);
      const place = paths.resolve(input.path || ".");
      return {
        label: place.name,
        effects: { reads: [place], repeatable: true },
        async run() {
          const kind = paths.kindOf(place);
          if (kind !== "folder")
            throw kind ? refusal(`${place.name} is a file. Read it with read_file.`) : missing(place);
          const names: string[] = [];
          for await (const entry of await opendir(place.real)) {
            const isFolder = entry.isSymbolicLink()
              ? paths.kindOf({ ...place, real: join(place.real, entry.name) }) === "folder"
              : entry.isDirectory();
            if (names.push(isFolder ? `${entry.name}/` : entry.name) === MOST_ENTRIES) break;
          }
          const notice =
            names.length === MOST_ENTRIES
              ? `[Only ${formatCount(MOST_ENTRIES)} entries were read. Use search_files.]\n`
              : "";
          return { text: notice + (names.sort().join("\n") || "(The folder is empty.)") };
        },
      };
    },
  });
