// Text as such: formatting, sanitizing, measuring, links, diffs and syntax highlighting. No Node imports.
export * from "./diff.ts";
export * from "./failure.ts";
export * from "./format.ts";
export * from "./highlight.ts";
export * from "./links.ts";
export * from "./markdown.ts";
export * from "./mentions.ts";
export * from "./sanitize.ts";
export * from "./weight.ts";
