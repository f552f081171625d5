// The floor: the least that a Node program can do and still finish the workload.
import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [baseUrl] = process.argv.slice(2);

const tools = {
  delegate_task: ({ task }) => runAgent(task),
  read_file: ({ path }) => readFile(path, "utf8"),
};

async function complete(messages) {
  const response = await new Promise((resolve, reject) => {
    request(`${baseUrl}/chat/completions`, { method: "POST", headers: { "content-type": "application/json" } }, resolve)
      .on("error", reject)
      .end(JSON.stringify({ model: "bench", stream: true, messages }));
  });
  const body = await text(response);
  if (response.statusCode === 429) return sleep(response.headers["retry-after"] * 1000).then(() => complete(messages));
  if (response.statusCode !== 200) throw new Error(body);

  const deltas = body
    .split("\n\n")
    .filter((event) => event.startsWith("data: {"))
    .flatMap((event) => JSON.parse(event.slice("data: ".length)).choices)
    .map((choice) => choice.delta);
  return {
    role: "assistant",
    content: deltas.map((delta) => delta.content ?? "").join(""),
    tool_calls: deltas.flatMap((delta) => delta.tool_calls ?? []),
  };
}

async function runTool({ id, function: call }) {
  return { role: "tool", tool_call_id: id, content: await tools[call.name](JSON.parse(call.arguments)) };
}

export async function runAgent(task) {
  const messages = [{ role: "user", content: task }];
  for (;;) {
    const reply = await complete(messages);
    if (reply.tool_calls.length === 0) return reply.content;
    messages.push(reply, ...(await Promise.all(reply.tool_calls.map(runTool))));
  }
}
