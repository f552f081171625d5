import type { ReactNode } from "react";

/** Any address but a web page's or a mailbox's leaves plain text. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
