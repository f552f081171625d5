import * as z from "zod";
import { nameOf } from "../github/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { path } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const githubMap = ({ github }: ToolServices): Tool =>
  defineTool({
    name: "github_map",
    description: "Show a GitHub repository's description and files, or those of one folder.",
    input: z.strictObject({
      repo: path.describe("owner/name, owner/name/folder or a URL"),
      ref: z.string().max(255).optional().describe("Branch, tag or commit"),
    }),
    plan({ repo, ref }, context) {
      const address = github.parse(repo);
      return {
        label: nameOf({ ...address, ref: ref ?? address.ref }),
        effects: { repeatable: true },
        run: async () => ({
          text: await github.map(await github.locate(address, ref, context), context),
          fitted: true,
        }),
      };
    },
  });
