import * as z from "zod";
import { defineTool, type Tool } from "../agent/index.ts";
import type { GitHub } from "../github/index.ts";

export const githubRead = (_: { github: GitHub }): Tool =>
  defineTool({
    name: "github_read",
    description: "To be written.",
    input: z.object({}),
    plan() {
      throw new Error("to be written");
    },
  });
