import { opendir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { missing } from "../workspace/index.ts";
import type { ToolServices } from "./services.ts";

const MAX_ENTRIES = 20_000;

export const listDir = ({ pathsOf }: ToolServices): Tool =>
  defineTool({
    name: "list_dir",
    description: "List a folder, by default the workspace. Folders end in /.",
    input: z.strictObject({ path: z.string().optional() }),
    plan(input, { agent }) {
      const paths = pathsOf(agent.id);
      const resolved = paths.resolve(input.path || ".");
      return {
        label: resolved.name,
        effects: { reads: [resolved], repeatable: true },
        async run() {
          const kind = paths.kindOf(resolved);
          if (kind !== "folder")
            throw kind ? refusal(`${resolved.name} is a file. Read it with read_file.`) : missing(resolved);
          const names: string[] = [];
          for await (const entry of await opendir(resolved.real)) {
            const isFolder = entry.isSymbolicLink()
              ? paths.kindOf({ ...resolved, real: join(resolved.real, entry.name) }) === "folder"
              : entry.isDirectory();
            if (names.push(isFolder ? `${entry.name}/` : entry.name) === MAX_ENTRIES) break;
          }
          const notice =
            names.length === MAX_ENTRIES
              ? `[Only ${formatCount(MAX_ENTRIES)} entries were read. Use search_files.]\n`
              : "";
          return { text: notice + (names.sort().join("\n") || "(The folder is empty.)") };
        },
      };
    },
  });
