// The worker thread that turns a download into Markdown. It is bundled separately, so nothing imports this file.
import { parentPort } from "node:worker_threads";
import { decodeBuffer } from "encoding-sniffer";
import { indentJson } from "./json.ts";
import type { ConversionResult, Download } from "./types.ts";

const MAX_CHARACTERS = 10_000_000;
const MAX_BYTES_TO_SNIFF = 64 * 1024;
const UNDECLARED = /^($|application\/octet-stream)/;
const LOOKS_LIKE_HTML = /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b/i;

async function read({ url, contentType, bytes }: Download): Promise<ConversionResult> {
  const start = Buffer.from(bytes.subarray(0, 4096)).toString("latin1");
  if (/^\s*%PDF-/.test(start) || contentType.startsWith("application/pdf"))
    return (await import("./pdf.ts")).readPdf(bytes);

  const isHtml = /^[^;]*html/.test(contentType) || (UNDECLARED.test(contentType) && LOOKS_LIKE_HTML.test(start));
  const text = decodeBuffer(Buffer.from(bytes), {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/.exec(contentType)?.[1],
    defaultEncoding: "utf-8",
    maxBytes: MAX_BYTES_TO_SNIFF,
  });
  if (text.slice(0, 4096).includes("\0"))
    return { problem: "This is a binary file. Only HTML, text, JSON and PDF can be read." };
  if (isHtml) return (await import("./html.ts")).readHtml(text, url);
  return { markdown: /^[^;]*[/+]json\b/.test(contentType) ? `\`\`\`json\n${indentJson(text)}\n\`\`\`` : text };
}

function bounded(conversion: ConversionResult): ConversionResult {
  if ("problem" in conversion || conversion.markdown.length <= MAX_CHARACTERS) return conversion;
  return { markdown: `${conversion.markdown.slice(0, MAX_CHARACTERS)}\n\n(The rest is too long to keep.)` };
}

// What the libraries log would land in the middle of the screen.
for (const level of ["log", "info", "debug", "warn", "error"] as const) console[level] = () => {};

parentPort?.on("message", async (download: Download) => {
  const failed = { problem: "The page is too malformed to convert. Try another source." };
  parentPort?.postMessage(await read(download).then(bounded, () => failed));
});
