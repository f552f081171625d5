import { memo, type ReactNode } from "react";
import { highlight } from "../../../../text/index.ts";
import { CopyButton } from "../ui/copy-button.tsx";

export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  return (
    <div className="code-block">
      <pre tabIndex={0}>
        {code.split(/(?<=\n)/).map((line, index) => (
          <Line key={index} line={line} language={language} />
        ))}
      </pre>
      <CopyButton text={code} label="Copy the code" />
    </div>
  );
}

const Line = memo(({ line, language }: { line: string; language: string }) =>
  highlight(language)(line).map(({ kind, text }, index) =>
    kind === "plain" ? (
      text
    ) : (
      <span key={index} className={`code-${kind}`}>
        {text}
      </span>
    ),
  ),
);
