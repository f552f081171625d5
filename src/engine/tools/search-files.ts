import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { missing, searchAndCount, statOfFile } from "../workspace/index.ts";
import { flag, wholeNumber } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

const MAX_RESULTS = 500;
const MAX_CONTEXT = 20;

export const searchFiles = ({ pathsOf }: ToolServices): Tool =>
  defineTool({
    name: "search_files",
    description: "Find lines that match a pattern, or with no pattern list files. Honours .gitignore.",
    input: z.strictObject({
      pattern: z.string().optional().describe("Regular expression; (?i) ignores case"),
      glob: z.string().optional().describe("Such as *.ts or src/**/*.md"),
      path: z.string().optional(),
      context: wholeNumber(0).optional().describe(`Lines around each match, up to ${MAX_CONTEXT}`),
      files_only: flag.optional(),
    }),
    plan({ pattern, glob, path, context: asked = 0, files_only: filesOnly }, { agent, signal, mayRead }) {
      const paths = pathsOf(agent.id);
      const resolved = paths.resolve(path || ".");
      const context = pattern && !filesOnly ? asked : 0;
      return {
        label: [pattern, glob, path].filter(Boolean).join(" "),
        effects: { reads: [resolved], repeatable: true },
        async run() {
          if (paths.kindOf(resolved) !== "folder" && !statOfFile(resolved)) throw missing(resolved);
          const isReadable = (name: string) => mayRead(paths.resolve(name));
          const { lines, count, hasMore } = await searchAndCount({
            pattern,
            context: Math.min(context, MAX_CONTEXT),
            filesOnly,
            glob,
            resolved,
            root: paths.root,
            limit: MAX_RESULTS,
            mayRead: isReadable,
            signal,
          });
          if (count === 0) return { text: "Nothing was found." };
          const notices = [
            ...(hasMore ? [cutNotice(count, context)] : []),
            ...(context > MAX_CONTEXT
              ? [`[Cut: context is at most ${MAX_CONTEXT} lines. Use read_file for more.]`]
              : []),
          ];
          return { text: [...notices, ...lines].join("\n") };
        },
      };
    },
  });

const cutNotice = (count: number, context: number): string =>
  context > 0
    ? `[Cut: these are the first ${count} matches. Lower context, or narrow the pattern, glob or path, to see the rest.]`
    : `[Cut: these are the first ${count} results. Narrow the pattern, glob or path to see the rest.]`;
