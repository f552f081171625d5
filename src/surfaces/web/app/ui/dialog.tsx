import { X } from "lucide-react";
import { type KeyboardEventHandler, type ReactNode, useId, useLayoutEffect, useRef } from "react";

interface DialogProps {
  title: string;
  isWide?: boolean;
  onClose(): void;
  onKeyDown?: KeyboardEventHandler<HTMLElement>;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser traps the focus, and gives it back. */
export function Dialog(props: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => {
      element?.close();
      restoreCaret();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className={`dialog ${props.isWide ? "wide" : ""}`}
      onKeyDown={props.onKeyDown}
      aria-labelledby={titleId}
      onCancel={props.onClose}
    >
      <div className="dialog-head">
        <h2 id={titleId}>{props.title}</h2>
        <button type="button" className="button quiet icon" aria-label="Close" onClick={props.onClose}>
          <X />
        </button>
      </div>
      {props.children}
    </dialog>
  );
}

/** Chromium gives a box its focus back, but leaves the caret in the dialog, so the box would drop every key. */
function restoreCaret(): void {
  const box = document.activeElement;
  if (!(box instanceof HTMLTextAreaElement || box instanceof HTMLInputElement)) return;
  box.blur();
  box.focus({ preventScroll: true });
}
