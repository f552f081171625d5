// Reads Telegram's HTML as the Bot API does. Plain JavaScript, since the benchmark uses the fake too.
const TAGS = /^(b|strong|i|em|u|ins|s|strike|del|a|code|pre|blockquote|tg-spoiler)$/;
const ATTRIBUTES = { a: /^ href="(https?|mailto|tg):[^"<>]*"$/i, code: /^( class="language-[^"<>]+")?$/ };
const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"' };

/** Returns the text that a person sees, or throws what Telegram would say. */
export function textOfHtml(html) {
  const open = [];
  const fail = (why) => {
    throw new Error(`can't parse entities: ${why}`);
  };
  const text = html.replace(/<(\/?)([\w-]*)([^<>]*)>|&(\w+);|[<>&]/g, (_, closes, tag, attributes, entity) => {
    if (tag === undefined) return ENTITIES[entity] ?? fail("a character is not escaped");
    if (!TAGS.test(tag)) fail(`Unsupported start tag "${tag}"`);
    if (closes) return open.pop() === tag ? "" : fail(`Unmatched end tag "${tag}"`);
    if (!(ATTRIBUTES[tag] ?? /^$/).test(attributes)) fail(`bad attributes of "${tag}"`);
    const outer = open.filter((other) => other !== "blockquote");
    const isCode = (name) => name === "code" || name === "pre";
    const isLanguage = tag === "code" && outer.join() === "pre";
    if (open.includes(tag) || (!isLanguage && outer.length > 0 && [tag, ...outer].some(isCode)))
      fail(`"${tag}" is nested`);
    open.push(tag);
    return "";
  });
  return open.length > 0 ? fail(`Can't find end tag corresponding to start tag "${open[0]}"`) : text;
}
