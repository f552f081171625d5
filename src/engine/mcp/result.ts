// A tool's result as the model gets it.

import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { jsonIn } from "../../util/index.ts";
import type { McpResult } from "./types.ts";

export function resultOf({ content = [], structuredContent, isError }: CallToolResult): McpResult {
  const parts = content.flatMap(textOf);
  const images = content.flatMap((block) => (block.type === "image" ? block.data : []));
  // Many servers repeat it as text, for older clients.
  const repeatsIt = (part: string) =>
    [jsonIn(part), { result: part }].some((same) => isDeepStrictEqual(same, structuredContent));
  if (structuredContent !== undefined && !parts.some(repeatsIt)) parts.push(JSON.stringify(structuredContent));
  return { ok: !isError, text: parts.join("\n"), images };
}

function textOf(block: CallToolResult["content"][number]): string | [] {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
      return [];
    case "audio":
      return `[${block.mimeType} left out: only text and images are passed on]`;
    case "resource_link":
      return `[Resource ${block.name}: ${block.uri}]`;
    case "resource": {
      const { resource } = block;
      return "text" in resource
        ? `[Resource ${resource.uri}]\n${resource.text}`
        : `[Resource ${resource.uri} left out: only text is passed on]`;
    }
  }
}
