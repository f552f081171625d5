import type { ReactNode } from "react";
import { Warning } from "../session/banners.tsx";

/** The warnings about a run's files. */
export function Cautions({ texts }: { texts: readonly string[] }): ReactNode {
  if (texts.length === 0) return null;
  return (
    <div className="cautions">
      {texts.map((text) => (
        <Warning key={text} text={text} />
      ))}
    </div>
  );
}
