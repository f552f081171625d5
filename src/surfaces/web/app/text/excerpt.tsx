import { type ReactNode, useState } from "react";
import { counted, headOf, plainText } from "../../../../text/index.ts";

const MAX_SHOWN = { lines: 14, characters: 1600 };

/** Text as it was written, with the rest of a long one a click away. */
export function Excerpt({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const start = headOf(text, MAX_SHOWN.characters).split("\n", MAX_SHOWN.lines).join("\n");
  return (
    <div className="as-written">
      {plainText(isWhole ? text : start)}
      {start !== text && (
        <button type="button" className="excerpt-more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${counted(text.length, "character")}`}
        </button>
      )}
    </div>
  );
}
