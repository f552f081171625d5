import * as z from "zod";
import { describeEstimate, runAt } from "../../display/index.ts";
import { type Json, labelOf, MAX_ITEMS, type MapRequest, mapOf, refusal, runOf } from "../../protocol/index.ts";
import { counted, firstFew, oneLine } from "../../text/index.ts";
import { jsonIn } from "../../util/index.ts";
import { kindOf } from "../agents/index.ts";
import { spawnOf } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { fixedFolderOf, startMap } from "../map/index.ts";
import { READING, WRITING } from "../policy/index.ts";
import { commandText, filePath, jsonObject, listOf, path, remoteArgument, wholeNumber, words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

const LONGEST_LIST = 100;

/** Offered as text, since some providers refuse a list of any type. Records are taken too. */
const item = z.preprocess((value) => (typeof value === "string" ? value : JSON.stringify(value)), z.string());

export const mapTask = ({ pathsOf, fleet, hasWorkers }: ToolServices): Tool =>
  defineTool({
    name: "map_task",
    description:
      "Run one task over many items, each by a sub-agent of its own. Give one of items, items_file and glob; the other options are as in delegate_task, for each item. This returns at once, and one result for all comes to you by itself.",
    input: z.strictObject({
      task: words.describe(
        "The whole brief, with {{item}}, {{column_name}}, or for a glob {{content}}. paths and check take them too",
      ),
      items: listOf(item, MAX_ITEMS).optional(),
      items_file: filePath.optional().describe("Lines, CSV or JSON Lines"),
      glob: path.optional().describe("Each file is an item"),
      agent: z.string().optional(),
      output: filePath.optional().describe("A new .jsonl or .csv file for the rows"),
      model: z.string().optional(),
      paths: listOf(path, LONGEST_LIST).optional(),
      check: commandText.optional(),
      output_schema: jsonObject.optional(),
      isolation: z.enum(["worktree"]).optional(),
      max_steps: wholeNumber(1).optional(),
      max_tokens: wholeNumber(1).optional(),
      ...remoteArgument(hasWorkers),
    }),
    plan(
      { items_file: itemsFile, output_schema: outputSchema, max_steps: maxSteps, max_tokens: maxTokens, ...rest },
      context,
    ) {
      const { agent, call, signal, state } = context;
      const { task, glob, output, paths = [], check } = rest;
      const items = rest.items?.map((text) => (text.startsWith("{") ? ((jsonIn(text) as Json) ?? text) : text));
      const request: MapRequest = { ...rest, items, itemsFile, outputSchema, maxSteps, maxTokens };
      const resolver = pathsOf(agent.id);
      const scope = paths.map((entry) => resolver.scopeEntry(fixedFolderOf(entry)).base);
      const source = glob ? resolver.scopeEntry(glob).base : itemsFile && resolver.resolve(itemsFile);
      const { tools } = fleet.services.agents.configFor(agent);
      const lacks = (tool: string) => !tools.some(({ name }) => name === tool);
      if (source && lacks(READING)) throw refusal("You cannot read files, so give the items as a list.");
      if (output && lacks(WRITING)) throw refusal("You cannot write files, so leave out output.");
      return {
        label: task,
        effects: {
          fleet: "returns",
          reads: source ? [source] : [],
          writes: output ? [resolver.resolve(output)] : [],
          delegates: { kind: kindOf(fleet.services.agents, request), scope, isMany: true },
          repeatable: true,
        },
        check: check?.trim() || undefined,
        preview: () =>
          [
            task,
            `For each of: ${glob ?? itemsFile ?? firstFew(rest.items?.map((each) => oneLine(each, 200)) ?? [], LONGEST_LIST)}`,
            paths.length > 0 && `Each may write to: ${paths.join(", ")}`,
            check && `Each one's check runs: ${check}`,
            output && `The rows go to: ${output}`,
          ]
            .filter(Boolean)
            .join("\n\n"),
        async run(approved) {
          const spawn = spawnOf(context);
          const mayRead = (name: string) => context.mayRead(resolver.resolve(name));
          const origin = { by: "agent", call, approved, isFromModel: true, mayRead, signal } as const;
          const map = spawn ? runAt(state, spawn).agent : await startMap(fleet, agent, request, origin);
          const { total, needsConsent } = mapOf(map).spec;
          const sentences = [
            `${labelOf(map)} has started, with ${counted(total, "item")}.`,
            describeEstimate(map),
            needsConsent && "After the first few, the user is asked about the rest.",
            "Its result will come to you by itself.",
            runOf(map).warning && `Warning: ${runOf(map).warning}`,
          ];
          return { text: sentences.filter(Boolean).join(" "), fingerprintText: "started" };
        },
      };
    },
  });
