// Chat Completions. Its deltas may be an async iterable.
let replies = 0;

export const chat = {
  base: "/v1",
  route: /^\/v1\/chat\/completions$/,
  read: ({ model, stream, messages }) => ({ model, stream, messages }),

  async *events({ deltas, finishReason }, { promptTokens }) {
    const envelope = { id: `chatcmpl-${++replies}`, object: "chat.completion.chunk", created: 0, model: "bench" };
    const chunk = (fields) => `data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`;
    const choice = (delta, reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });

    yield choice({ role: "assistant" });
    let tokens = 0;
    for await (const delta of deltas) {
      yield choice(delta);
      tokens++;
    }
    yield choice({}, finishReason);
    yield chunk({
      choices: [],
      usage: { prompt_tokens: promptTokens, completion_tokens: tokens, total_tokens: promptTokens + tokens },
    });
    yield "data: [DONE]\n\n";
  },
};
