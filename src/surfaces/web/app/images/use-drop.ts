import { type RefObject, useEffect, useState } from "react";
import type { Attachments } from "./attachments.ts";

const hasFiles = ({ dataTransfer }: DragEvent): boolean => !!dataTransfer?.types.includes("Files");

/**
 * Takes the files that are pasted into the box or dropped on it, and with `isDefault` those dropped on no other box,
 * which the browser would open in place of the app. Returns whether a drop would now go here.
 */
export function useDrop(box: RefObject<HTMLElement | null>, attachments: Attachments, isDefault = false): boolean {
  const [isTarget, setTarget] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const isInside = ({ target }: Event) => target instanceof Node && !!box.current?.contains(target);

    function claims(event: DragEvent): boolean {
      const isOwn = hasFiles(event) && !event.defaultPrevented && (isDefault || isInside(event));
      if (isOwn) event.preventDefault();
      return isOwn;
    }

    function drop(event: DragEvent): void {
      setTarget(false);
      if (claims(event)) attachments.add([...(event.dataTransfer?.files ?? [])]);
    }

    function paste(event: ClipboardEvent): void {
      const { files, types } = event.clipboardData ?? new DataTransfer();
      // A spreadsheet or a document copies a picture of the selection along with its text.
      const isText = types.includes("text/plain") && types.includes("text/html");
      if (!isInside(event) || files.length === 0 || isText) return;
      event.preventDefault();
      attachments.add([...files]);
    }

    // The default box hears of an event last.
    const options = { signal: listening.signal, capture: !isDefault };
    addEventListener("dragover", (event) => setTarget(claims(event)), options);
    addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || setTarget(false), options);
    addEventListener("drop", drop, options);
    addEventListener("paste", paste, options);
    return () => listening.abort();
  }, [box, attachments, isDefault]);
  return isTarget;
}
