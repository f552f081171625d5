// Finds web addresses in text, and tells when two stand for the same page.

const LINK = /https?:\/\/(?:[^\s<>"'`()[\]\\|\u3000-\u303f\uff00-\uff1f]|\([^\s()]*\)|(?<=\/\/)\[[\da-f:]+\])+/gi;

export const linksIn = (text: string): string[] =>
  text.includes("://") ? (text.match(LINK) ?? []).map((link) => link.replace(/[.,;:!?*_]{1,9}$/, "")) : [];

/** The same whatever the scheme, `www.`, fragment or final slash. */
export function pageKey(link: string): string {
  if (!URL.canParse(link)) return link;
  const { host, pathname, search } = new URL(link);
  return host.replace(/^www\./, "") + pathname.replace(/\/$/, "") + search;
}
