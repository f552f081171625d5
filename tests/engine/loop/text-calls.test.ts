// Calls and arguments as models write them, and not as the schema asks.
import { defineTool } from "flotilla-agents";
import { expect, test } from "vitest";
import * as z from "zod";
import { call, openFleet, scratchFolders, together } from "../../support/library.ts";
import { calling, inTurn } from "../../support/wired.ts";
import { program } from "../mcp/servers.ts";
import { containing, files, open } from "../models/support.ts";

const json = (path: string) => `{"name": "read_file", "arguments": {"path": "${path}"}}`;
const tagged = (path: string) => `<tool_call>\n${json(path)}\n</tool_call>`;
const A = json("a.txt");

async function replyWith(text: string) {
  const world = await open({ scripts: { helper: inTurn({ text }, { text: "done" }) } });
  return { ...world, report: await world.finish("helper"), next: world.server.requests[1] };
}

test.each([
  tagged("a.txt"),
  `I will look.\n\n${tagged("b.txt")}\n${tagged("a.txt")}`,
  `<think>Hmm.</think>\n${tagged("a.txt")}`,
  `Run \`ls\` first? No:\n\`\`\`sh\nls\n\`\`\`\n${tagged("a.txt")}`,
  `Other models write [TOOL_CALLS] here.\n${tagged("a.txt")}`,
  `<tool_call>${A}`,
  '<tool_call>{"name": "read_file", "arguments": "{\\"path\\": \\"a.txt\\"}"}</tool_call>',
  A,
  `[${json("b.txt")}, ${A}]`,
  `${json("b.txt")}\n${A}`,
  '<|python_tag|>{"type": "function", "name": "read_file", "parameters": {"path": "a.txt"}}',
  `[TOOL_CALLS][${A}]`,
  '[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}',
  '<function=read_file>{"path": "a.txt"}</function>',
  "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>",
  '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a.txt</parameter>\n</invoke>\n</function_calls>',
  '<minimax:tool_call><invoke name="read_file"><parameter name="path">a.txt</parameter></invoke></minimax:tool_call>',
])("is run: %j", async (text) => {
  const { report, next } = await replyWith(text);

  expect(report).toMatchObject({ status: "completed", result: "done", steps: 2 });
  expect(next?.latest).toContain("alpha");
});

test.each([
  '<tool_call>{"name": "read_file", "arguments": {"path": "a.t',
  `${tagged("a.txt")}\n<tool_call>{"name": "read_file", "arguments": {"path": "b.t`,
  "<tool_call>{'name': 'read_file', 'arguments': {'path': 'a.txt'}}</tool_call>",
  "<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n<parameter=offset>\n1",
  "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>",
  'read_file(path="a.txt")',
  '[read_file(path="a.txt")]',
  '<|python_tag|>read_file.call(path="a.txt")',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a.txt"}<｜tool▁call▁end｜>',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path": "a.txt"}',
  '<|channel|>commentary to=functions.read_file<|message|>{"path": "a.txt"}',
])("is sent back: %j", async (text) => {
  const { report, next } = await replyWith(text);

  expect(report).toMatchObject({ status: "completed", result: "done", steps: 1 });
  expect(next?.latest).toContain("Nothing ran");
});

test.each([
  `Like this:\n\`\`\`xml\n${tagged("a.txt")}\n\`\`\``,
  `Like this:\n~~~\n${A}\n~~~`,
  `Like this:\n\`\`\`json\n${A}`,
  `It is written \`<tool_call>${A}</tool_call>\``,
  `The page says:\n> <tool_call>${A}</tool_call>`,
  `Qwen writes ${tagged("a.txt")} and the server parses that.`,
  `Qwen writes ${tagged("a.txt")} and the server parses that (see parser.py)`,
  "The parser looks for <tool_call> and </tool_call>",
  "Mistral starts its calls with [TOOL_CALLS] and Llama with <|python_tag|> instead.",
  "A call opens with <function=name> in that template.",
  'It looks for <invoke name="x"> in the text.',
  '{"name": "Ada", "arguments": {"for": 1}}',
  'print("hello")',
  'read_file(path="a.txt") is the call that failed.',
])("is an answer: %j", async (text) => {
  expect((await replyWith(text)).report).toMatchObject({ status: "completed", result: text, steps: 1 });
});

test("a model that only ever writes broken calls fails, and is never completed", async () => {
  const { finish } = await open({ scripts: { helper: [{ text: 'read_file(path="a.txt")' }] } });

  expect(await finish("helper")).toMatchObject({ status: "failed", result: null, reason: containing("as text") });
});

test("a result under a schema may look like a call", async () => {
  const { finish } = await open({ scripts: { helper: [{ text: A }] } });
  const outputSchema = { type: "object", required: ["name", "arguments"] };

  expect(await finish("helper", { outputSchema })).toMatchObject({ status: "completed", steps: 1 });
});

// Each would outlast the test if the time grew with the square of the length.
test.each([
  ["", "<tool_call>", ">"],
  ["", "<function=a>", "}"],
  ["<function=a>", "<parameter=b>\n", "</function>"],
  ["<tool_call>", " ", "x"],
  ["x", "\n[ ", "]"],
  ["x", "\n", "}"],
  ["", "` ~~", ")"],
  ["", "[TOOL_CALLS] a ", "."],
  ["", "<|tool_call_begin", "."],
  ["", '<invoke name="', "."],
])("a reply of %j, half a megabyte of %j and %j is read at once", async (start, piece, end) => {
  const replies = [start + piece.repeat(500_000 / piece.length) + end, "done"];
  const { session } = await openFleet({ main: () => replies.shift() ?? "" });

  expect((await session.send("go")).status).toBe("completed");
});

test("a built-in tool takes empty optional arguments, and lists as JSON text", async () => {
  const { session, heard, read } = await openFleet(
    {
      main: [
        together(
          call("list_dir", { path: "" }),
          call("read_file", { path: "a.txt", offset: "", limit: null }),
          call("create_file", { path: "empty.txt", content: "" }),
          call("create_file", { path: "list.json", content: "[1]" }),
          call("delegate_task", {
            task: "@@w go",
            description: "job",
            ...{ agent: "", resume: "", model: "", output_schema: {}, background: "false", paths: '["w.txt"]' },
          }),
        ),
        "ok",
      ],
      w: [call("create_file", { path: "w.txt", content: "w" }), "written"],
    },
    { files },
  );
  await session.send("go");

  expect(heard("main")).not.toContain("Error");
  expect(["empty.txt", "list.json", "w.txt"].map(read)).toEqual(["", "[1]", "w"]);
});

const Place = z.object({ city: z.string() }).meta({ id: "Place" });
const input = z.object({
  title: z.string(),
  note: z.string().optional(),
  count: z.int().optional(),
  tags: z.array(z.string()).nullable().optional(),
  place: Place.optional(),
});
const ARGUMENTS: [written: unknown, meant: object][] = [
  [{ title: "", note: "", count: "", tags: [], place: {} }, { title: "" }],
  [{ title: "t", tags: "[]", note: null, count: null }, { title: "t" }],
  [
    { title: "[1]", note: '{"a":1}', count: "3", tags: '["a"]', place: '{"city":"Oslo"}' },
    { title: "[1]", note: '{"a":1}', count: 3, tags: ["a"], place: { city: "Oslo" } },
  ],
  [
    { title: "t", count: 0, tags: null },
    { title: "t", count: 0, tags: null },
  ],
  ['{"title":"twice encoded"}', { title: "twice encoded" }],
];

test("a program's tool gets what the model meant", async () => {
  const got: unknown[] = [];
  const tool = defineTool({ name: "file_it", description: "Files it.", input, run: (given) => got.push(given) });
  const main = [...ARGUMENTS.map(([written]) => call("file_it", written as object)), "ok"];
  const { session } = await openFleet({ main }, { tools: [tool] });
  await session.send("go");

  expect(got).toEqual(ARGUMENTS.map(([, meant]) => meant));
});

test("so does an MCP server's", async () => {
  const { write, cwd } = scratchFolders();
  write("tools.json", JSON.stringify([{ name: "mirror", inputSchema: z.toJSONSchema(input) }]));
  const { session, eventsOf } = await open({
    settings: { permissions: { mode: "all" }, mcpServers: { own: program(`${cwd}/tools.json`) } },
    scripts: {
      main: [...ARGUMENTS.map(([written]) => calling(["mcp__own__mirror", JSON.stringify(written)])), { text: "ok" }],
    },
  });
  await session.send("go");

  const got = eventsOf("call_ended").map(({ text }) => JSON.parse(/\{.*\}/.exec(text)?.[0] ?? "null"));
  expect(got).toEqual(ARGUMENTS.map(([, meant]) => meant));
});
