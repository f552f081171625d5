import type { ReactNode } from "react";
import { reveal } from "../ui/reveal.ts";
import type { Suggestion } from "./use-completions.ts";

interface SuggestionsProps {
  /** That of an option is this, a hyphen and its index. */
  id: string;
  items: Suggestion[];
  chosen?: Suggestion;
  onPick(item: Suggestion): void;
}

/** The focus stays in the box, which handles the keys. */
export function Suggestions({ id, items, chosen, onPick }: SuggestionsProps): ReactNode {
  return (
    <div id={id} className="suggestions card" role="listbox" aria-label="Suggestions" tabIndex={0}>
      {items.map((item, index) => (
        <button
          key={item.label}
          id={`${id}-${index}`}
          ref={item === chosen ? reveal : undefined}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={item === chosen}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onPick(item)}
        >
          <code>{item.label}</code>
          <span className="muted clip">{item.description}</span>
          {item === (chosen ?? items[0]) && <kbd aria-hidden>Tab</kbd>}
        </button>
      ))}
    </div>
  );
}
