// What the model says. It depends on the request alone, so every contender gets the same replies.
import { ANSWER, FILES_PER_AGENT, filePath, PROMPT, partNamedIn, range, reportDeltas, taskFor } from "../workload.mjs";

export const MAIN = "main";

export function textFrom(role, messages) {
  return messages
    .filter((message) => message.role === role)
    .flatMap(({ content }) => (Array.isArray(content) ? content.map((piece) => piece.text) : content))
    .join("\n");
}

/** Who is asking (MAIN, a part's number, or undefined for a stranger), and how many steps it has taken. */
export function identify(messages) {
  const userText = textFrom("user", messages);
  return {
    agent: userText.includes(PROMPT) ? MAIN : partNamedIn(userText),
    step: messages.filter((message) => message.role === "assistant").length,
  };
}

export function replyTo({ agent, step }, agentCount) {
  if (agent === MAIN) return step === 0 ? calling(range(agentCount).map(delegation)) : saying([ANSWER]);
  return step < FILES_PER_AGENT ? calling([reading(agent, step)]) : saying(reportDeltas(agent));
}

export const delegation = (part) => ({
  id: `call_delegate_${part}`,
  name: "delegate_task",
  input: { task: taskFor(part), description: `Survey part ${part}`, background: false },
});

const reading = (part, file) => ({
  id: `call_read_${part}_${file}`,
  name: "read_file",
  input: { path: filePath(part, file) },
});

export const saying = (texts) => ({ deltas: texts.map((content) => ({ content })), finishReason: "stop" });

export const calling = (calls) => ({
  deltas: calls.map(({ id, name, input }, index) => ({
    tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
  })),
  finishReason: "tool_calls",
});
