import * as z from "zod";
import { describeEstimate } from "../../display/index.ts";
import { agentOf, type Json, labelOf, MAX_ITEMS, mapOf, runOf } from "../../protocol/index.ts";
import { counted } from "../../text/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";
import { defineTool, remoteArgument, reply, type Tool, words } from "./tool.ts";

/** Offered as text, since some clients' providers refuse a list of any type. Records are taken too. */
const item = z.preprocess((value) => (typeof value === "string" ? value : JSON.stringify(value)), z.string());

function itemFrom(text: string): Json {
  const record = text.startsWith("{") && jsonIn(text);
  return isRecord(record) ? (record as Json) : text;
}

export const mapTask = (hasWorkers: boolean): Tool =>
  defineTool({
    name: "map_task",
    description:
      "Run one task over many items, each by a sub-agent of its own. Give one of items, items_file and glob; the other options are as in delegate_task, for each item. This returns a ref at once: collect the one result for all with wait_agents.",
    inputSchema: z.strictObject({
      task: words.describe(
        "The whole brief, with {{item}}, {{a column}}, or for a glob {{content}}. paths and check take them too",
      ),
      items: z.array(item).max(MAX_ITEMS).optional(),
      items_file: words.optional().describe("Lines, CSV or JSON Lines"),
      glob: words.optional().describe("Each file is an item"),
      agent: z.string().optional().describe("Their kind; answer has no tools, and costs one request an item"),
      output: words.optional().describe("A new .jsonl or .csv file for the rows"),
      model: z.string().optional(),
      paths: z.array(words).max(100).optional(),
      check: words.optional(),
      output_schema: z.looseObject({}).optional(),
      isolation: z.enum(["worktree"]).optional(),
      max_steps: z.int().min(1).optional(),
      max_tokens: z.int().min(1).optional(),
      ...remoteArgument(hasWorkers),
    }),
    async run({ items, items_file, output_schema, max_steps, max_tokens, ...rest }, call) {
      const { connection, state } = call.session;
      const renamed = {
        itemsFile: items_file,
        outputSchema: output_schema,
        maxSteps: max_steps,
        maxTokens: max_tokens,
      };
      const request = { ...rest, ...renamed, items: items?.map(itemFrom) };
      call.request.signal.throwIfAborted();
      const { started } = await connection.request({ type: "map", request, from: "model" });
      if (!started) throw new Error("The session started no map.");
      const map = agentOf(state, started.agent);
      const [{ total, needsConsent }, { warning }] = [mapOf(map).spec, runOf(map)];
      const sentences = [
        `${labelOf(map)} has started, with ${counted(total, "item")}.`,
        describeEstimate(map),
        needsConsent && "After the first few, the user is asked about the rest.",
        "Collect its result with wait_agents.",
      ];
      return reply(sentences.filter(Boolean).join(" ") + (warning ? `\nWarning: ${warning}` : ""));
    },
  });
