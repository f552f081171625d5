import * as z from "zod";
import { defineTool, type Tool } from "../agent/index.ts";
import type { Web } from "../web/index.ts";

export const webSearch = (_: { web: Web }): Tool =>
  defineTool({
    name: "web_search",
    description: "To be written.",
    input: z.object({}),
    plan() {
      throw new Error("to be written");
    },
  });
