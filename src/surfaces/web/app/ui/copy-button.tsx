import { Check, Copy, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { copyText } from "./clipboard.ts";

const CONFIRMED_MS = 1500;
const REFUSED = "The browser does not allow copying. Select the text, and copy it yourself.";

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [outcome, setOutcome] = useState<"copied" | "refused">();
  async function copy(): Promise<void> {
    if (!(await copyText(text))) return setOutcome("refused");
    setOutcome("copied");
    setTimeout(setOutcome, CONFIRMED_MS, undefined);
  }
  const hint = outcome === "refused" ? REFUSED : label;
  return (
    <button
      type="button"
      className="button quiet icon"
      aria-label={outcome === "copied" ? "Copied" : hint}
      title={hint}
      onClick={copy}
    >
      {outcome === "copied" ? <Check /> : outcome ? <X className="toned bad" /> : <Copy />}
    </button>
  );
}
