// Markdown as React elements. No text ever becomes HTML, so tags in it show as they were written.
import "./text.css";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type NamedExoticComponent, type ReactNode } from "react";
import { blocksOf } from "../../../../markdown/index.ts";
import { plainText } from "../../../../text/index.ts";
import { CodeBlock } from "./code-block.tsx";
import { ExternalLink, isLinkable } from "./external-link.tsx";

/** The page's own headings come first. */
const TOP_HEADING = 2;

export const Markdown: NamedExoticComponent<{ text: string }> = memo(({ text }) => {
  const source = plainText(text);
  const blocks = blocksOf(source);
  const definitions = JSON.stringify(blocks.links);
  return (
    <div className="markdown">
      {withoutLinkedDefinitions(blocks, source).map((token, index) => (
        <Block key={index} token={token} definitions={token.raw.includes("[") ? definitions : ""} />
      ))}
    </div>
  );
});

/** A definition that gives no link its address is shown, as in a list of sources, or its address would be lost. */
function withoutLinkedDefinitions(blocks: Token[], source: string): Token[] {
  if (!blocks.some(({ type }) => type === "def")) return blocks;
  const cited = new Set(source.toLowerCase().match(/\[[^[\]]+\](?![:(])/g));
  return blocks.filter((token) => !(token.type === "def" && cited.has(`[${token.tag}]`) && isLinkable(token.href)));
}

/** While a reply streams, only its last block changes, and those with links that it goes on to define. */
const Block = memo(
  ({ token }: { token: Token; definitions?: string }) => draw(token, 0),
  (before, after) => before.token.raw === after.token.raw && before.definitions === after.definitions,
);

const MAX_DEPTH = 24;

function draw(given: Token, depth: number): ReactNode {
  const token = given as MarkedToken;
  if (depth > MAX_DEPTH) return token.raw;
  const all = (tokens: Token[]) =>
    tokens.map((each, index) => <Fragment key={index}>{draw(each, depth + 1)}</Fragment>);
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(Math.max(token.depth, TOP_HEADING), 4)}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, all(token.tokens));
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return drawTable(token, all);
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      // The label leads the reader to the definition, as that of a footnote does.
      if (token.raw.endsWith("]") && !isLinkable(decoded(token.href))) return token.raw;
      return <ExternalLink href={decoded(token.href)}>{all(token.tokens)}</ExternalLink>;
    case "image":
      return <ExternalLink href={decoded(token.href)}>[Image: {token.text || token.href}]</ExternalLink>;
    case "text":
      return token.tokens ? all(token.tokens) : decoded(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? (
        <p className="as-written">{token.text}</p>
      ) : /^<br ?\/?>$/.test(token.text) ? (
        <br />
      ) : (
        token.text
      );
    case "br":
    case "hr":
      return createElement(token.type);
    case "def":
      return (
        <p className="definition">
          [{token.tag}]: <ExternalLink href={decoded(token.href)}>{token.href}</ExternalLink> {token.title}
        </p>
      );
    case "space":
      return null;
  }
}

function drawTable({ header, rows }: Tokens.Table, all: (tokens: Token[]) => ReactNode): ReactNode {
  const cells = (Cell: "th" | "td", row: Tokens.TableCell[]) =>
    row.map(({ tokens, align }, index) => (
      <Cell key={index} style={{ textAlign: align ?? "start" }}>
        {all(tokens)}
      </Cell>
    ));
  return (
    <table tabIndex={0}>
      <thead>
        <tr>{cells("th", header)}</tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>{cells("td", row)}</tr>
        ))}
      </tbody>
    </table>
  );
}

/** The parser is given one entity at a time, and never markup. */
const decoded = (text: string): string =>
  text.replace(/&#?\w{1,31};/g, (entity) =>
    plainText(new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent),
  );
