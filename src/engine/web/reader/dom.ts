// The little of the DOM that the reader uses, and a parser for pages as they are really written.
import { parseHTML } from "linkedom";

export interface DomNode {
  nodeType: number;
  localName: string;
  textContent: string;
  outerHTML: string;
  childNodes: DomNode[];
  children: DomNode[];
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  querySelector(selector: string): DomNode | null;
  querySelectorAll(selector: string): DomNode[];
  prepend(text: string): void;
  remove(): void;
}

export const ELEMENT = 1;
export const TEXT = 3;

const FRAME_TAGS = /<!doctype[^>]*>|<\/?(html|head|body)(\s[^>]*)?>/gi;

/** HTML may leave out its html and body tags, and linkedom does not put them in. */
export function parse(html: string): DomNode & { body: DomNode } {
  const isFramed = /<html[\s>]/i.test(html) && /<body[\s>]/i.test(html);
  // A browser also shows what follows the end of the body.
  const framed = isFramed
    ? html.replace(/<\/(body|html)\s*>/gi, "")
    : `<html><head></head><body>${html.replace(FRAME_TAGS, "")}`;
  return parseHTML(`${framed}</body></html>`).document;
}

/** linkedom keeps the case in which an attribute was written. */
export const attribute = (element: DomNode, name: string): string | null =>
  element.getAttribute(name) ?? element.getAttribute(name.toUpperCase());
