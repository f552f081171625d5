import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import { serveHttp } from "../../support/http.ts";

export const FAKE_LLAMA = fileURLToPath(new URL("fake-llama.mjs", import.meta.url));
export const RUNTIME_FOLDER = "runtime/node-llama-cpp-3.21.1";

export const weights = (script: object) => `GGUF${JSON.stringify(script)}`;

/** Puts the fake where setup installs the package. */
export function installFakeLlama(write: (path: string, content: string) => void, home: string) {
  const folder = `${home}/${RUNTIME_FOLDER}/node_modules/node-llama-cpp`;
  write(`${folder}/package.json`, '{"type":"module"}');
  write(`${folder}/dist/index.js`, readFileSync(FAKE_LLAMA, "utf8"));
}

export async function serve(handle: (request: IncomingMessage, response: ServerResponse) => void) {
  const seen: { url?: string; range?: string }[] = [];
  const { url } = await serveHttp((request, response) => {
    seen.push({ url: request.url, range: request.headers.range });
    handle(request, response);
  });
  return { url, seen };
}

/** Answers as Hugging Face's storage does, and returns where the body is to start. */
export function begin({ headers }: IncomingMessage, response: ServerResponse, total: number) {
  const from = Number(/^bytes=(\d+)-$/.exec(headers.range ?? "")?.[1] ?? 0);
  const range = headers.range && { "content-range": `bytes ${from}-${total - 1}/${total}` };
  response.writeHead(range ? 206 : 200, { "content-length": total - from, ...range });
  return from;
}
