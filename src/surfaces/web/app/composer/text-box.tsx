import { type ComponentProps, type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from "react";

const COMPOSING_KEY = 229;

interface TextBoxProps extends Omit<ComponentProps<"textarea">, "onSubmit" | "ref"> {
  value: string;
  /** When this comes back into the box, it is selected, so that typing replaces it. */
  rejected?: string;
  onText(text: string): void;
  onSubmit(): void;
}

/** It grows with its text. Enter submits, unless `onKeyDown` has taken the key. */
export function TextBox({ rejected, onText, onSubmit, onKeyDown, className = "", ...rest }: TextBoxProps): ReactNode {
  const element = useRef<HTMLTextAreaElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the height depends on the text
  useLayoutEffect(() => {
    const box = element.current;
    if (!box || CSS.supports("field-sizing", "content")) return;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  }, [rest.value]);

  useLayoutEffect(() => {
    const box = element.current;
    if (rejected && box?.value === rejected) box.setSelectionRange(0, rejected.length);
  }, [rejected]);

  function press(event: KeyboardEvent<HTMLTextAreaElement>): void {
    // Safari ends a composition before the Enter that confirms it, and marks that key only by its code.
    if (event.nativeEvent.isComposing || event.keyCode === COMPOSING_KEY) return;
    onKeyDown?.(event);
    if (event.defaultPrevented || event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    onSubmit();
  }

  return (
    <textarea
      ref={element}
      className={`text-box ${className}`}
      rows={1}
      enterKeyHint="send"
      onChange={(event) => onText(event.target.value)}
      onKeyDown={press}
      {...rest}
    />
  );
}
