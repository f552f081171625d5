// Google's Gemini API.
import { contentOf, opaque } from "./encoding.mjs";

const ROUTE = /^\/v1beta\/models\/([^/:]+):streamGenerateContent\?alt=sse$/;
const SIGNATURE_LENGTH = 1400;

export const google = {
  base: "/v1beta",
  route: ROUTE,
  read: ({ contents }, url) => ({ model: ROUTE.exec(url)[1], stream: true, messages: contents.flatMap(toChat) }),

  *events(reply, { model, promptTokens }) {
    const { texts, calls } = contentOf(reply);
    const responseId = opaque(23);
    const chunk = (part, tokens, finishReason) =>
      data({
        candidates: [{ content: { parts: [part], role: "model" }, finishReason, index: 0 }],
        usageMetadata: {
          promptTokenCount: promptTokens,
          candidatesTokenCount: tokens,
          totalTokenCount: promptTokens + tokens,
          promptTokensDetails: [{ modality: "TEXT", tokenCount: promptTokens }],
        },
        modelVersion: model,
        responseId,
      });
    // Every reply is signed once: on its first call, or else at its end.
    const signature = { thoughtSignature: opaque(SIGNATURE_LENGTH) };

    let tokens = 0;
    for (const text of texts) yield chunk({ text }, ++tokens);
    for (const [index, { name, arguments: json }] of calls.entries())
      yield chunk({ functionCall: { name, args: JSON.parse(json) }, ...(index === 0 && signature) }, ++tokens);
    yield chunk({ text: "", ...(calls.length === 0 && signature) }, tokens, "STOP");
  },
};

function toChat({ role, parts }) {
  if (role === "model") {
    // The service refuses this too. A client that dropped signatures would have less to store and send.
    const firstCall = parts.find((part) => part.functionCall);
    if (firstCall && firstCall.thoughtSignature?.length !== SIGNATURE_LENGTH)
      throw new Error("A function call came back without its thought signature");
    return { role: "assistant", content: parts };
  }
  return parts.map(({ text, functionResponse }) =>
    functionResponse
      ? { role: "tool", content: Object.values(functionResponse.response).join("\n") }
      : { role: "user", content: text },
  );
}

/** Spaced and ended as the service does it. */
const data = (fields) => `data: ${JSON.stringify(fields, null, 1).replace(/\n */g, "")}\r\n\r\n`;
