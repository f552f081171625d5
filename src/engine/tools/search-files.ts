import * as z from "zod";
import { defineTool, type Tool } from "../agent/index.ts";
import { missing, search, statOfFile, type Workspace } from "../workspace/index.ts";

const MOST_RESULTS = 500;

export const searchFiles = ({ placesOf }: Workspace): Tool =>
  defineTool({
    name: "search_files",
    description: "Find lines that match a pattern, or with no pattern list files. Honours .gitignore.",
    input: z.strictObject({
      pattern: z.string().optional().describe("Regular expression; (?i) ignores case"),
      glob: z.string().optional().describe("Such as *.ts or src/**/*.md"),
      path: z.string().optional(),
    }),
    plan({ pattern, glob, path }, { agent, signal, mayRead }) {
      const places = placesOf(agent.id);
      const place = places.place(path || ".");
      return {
        label: [pattern, glob, path].filter(Boolean).join(" "),
        effects: { reads: [place], repeatable: true },
        async run() {
          if (places.kindOf(place) !== "folder" && !statOfFile(place)) throw missing(place);
          const isReadable = (name: string) => mayRead(places.place(name));
          const found = await search({
            pattern,
            glob,
            place,
            root: places.root,
            limit: MOST_RESULTS,
            mayRead: isReadable,
            signal,
          });
          const notice = `[Cut: these are the first ${MOST_RESULTS} results. Narrow the pattern, glob or path to see the rest.]`;
          return {
            text:
              [...(found.length > MOST_RESULTS ? [notice] : []), ...found.slice(0, MOST_RESULTS)].join("\n") ||
              "Nothing was found.",
          };
        },
      };
    },
  });
