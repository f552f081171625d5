// Anthropic's Messages API.
import { contentOf, event, opaque } from "./encoding.mjs";

export const anthropic = {
  base: "/v1",
  route: /^\/v1\/messages$/,
  read: ({ model, stream, messages }) => ({ model, stream, messages: messages.flatMap(toChat) }),

  *events(reply, { model, promptTokens }) {
    const { texts, calls } = contentOf(reply);
    const input = { input_tokens: promptTokens, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
    const cache_creation = { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 0 };
    yield event("message_start", {
      message: {
        model,
        id: `msg_${opaque(24)}`,
        type: "message",
        role: "assistant",
        content: [],
        stop_reason: null,
        stop_sequence: null,
        usage: { ...input, cache_creation, output_tokens: 1, service_tier: "standard" },
      },
    });
    const blocks = [...(texts.length > 0 ? [textBlock(texts)] : []), ...calls.map(callBlock)];
    for (const [index, { start, deltas }] of blocks.entries()) {
      yield event("content_block_start", { index, content_block: start });
      if (index === 0) yield event("ping");
      for (const delta of deltas) yield event("content_block_delta", { index, delta });
      yield event("content_block_stop", { index });
    }
    yield event("message_delta", {
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn", stop_sequence: null },
      usage: { ...input, output_tokens: reply.deltas.length },
    });
    yield event("message_stop");
  },
};

function toChat({ role, content }) {
  if (role === "assistant" || typeof content === "string") return { role, content };
  return content.map((block) =>
    block.type === "tool_result" ? { role: "tool", content: block.content } : { role, content: block.text },
  );
}

const textBlock = (texts) => ({
  start: { type: "text", text: "" },
  deltas: texts.map((text) => ({ type: "text_delta", text })),
});

const callBlock = ({ name, arguments: json }) => ({
  start: { type: "tool_use", id: `toolu_${opaque(24)}`, name, input: {} },
  // The service opens every call with an empty piece.
  deltas: ["", json].map((partial_json) => ({ type: "input_json_delta", partial_json })),
});
