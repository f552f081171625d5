import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";

const CONFIRMED_MS = 1500;

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, CONFIRMED_MS, false);
  }
  return (
    <button
      type="button"
      className="button quiet icon"
      aria-label={isCopied ? "Copied" : label}
      title={label}
      onClick={copy}
    >
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}
