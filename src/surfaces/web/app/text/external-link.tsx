import type { ReactNode } from "react";

export const isLinkable = (href: string): boolean => /^(https?:\/\/|mailto:)/i.test(href);

/** Any address but a web page's or a mailbox's leaves plain text. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  if (!isLinkable(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
