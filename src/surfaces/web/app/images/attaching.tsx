// The controls with which a box takes images.
import "./images.css";
import { ImagePlus, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { IMAGE_TYPES } from "../../api.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { useSignal } from "../ui/signal.ts";
import type { Attachments } from "./attachments.ts";

const passFocus = passingFocusTo((list) => list.parentElement?.querySelector("textarea") ?? null);

export function AttachButton({ to }: { to: Attachments }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className="button quiet icon"
        aria-label="Attach images"
        title="Attach images. You can also paste or drop them."
        onClick={() => picker.current?.click()}
      >
        <ImagePlus />
      </button>
      <input
        ref={picker}
        type="file"
        accept={IMAGE_TYPES.join(",")}
        multiple
        hidden
        onChange={({ target }) => {
          to.add([...(target.files ?? [])]);
          // The same file can then be picked again.
          target.value = "";
          target.closest(":has(textarea)")?.querySelector("textarea")?.focus();
        }}
      />
    </>
  );
}

export function Thumbnails({ of }: { of: Attachments }): ReactNode {
  return (
    <ul className="thumbnails" aria-label="Attached images">
      {useSignal(of.list).map(({ id, name, url }) => (
        <li key={id} ref={passFocus} title={name}>
          <img src={url} alt={name} />
          <button type="button" className="button icon" aria-label={`Remove ${name}`} onClick={() => of.remove([id])}>
            <X />
          </button>
        </li>
      ))}
    </ul>
  );
}
