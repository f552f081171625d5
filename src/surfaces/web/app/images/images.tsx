// The images of a message or a call. They come from the session's own store, never from an address in a text.
import "./images.css";
import { ImageOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { ImageRef } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { failedWith, fetchApi } from "../net/api.ts";
import { useSession } from "../session/context.ts";
import { Dialog } from "../ui/dialog.tsx";
import { dataUrlOf } from "./data-url.ts";

export function Images({ images = [] }: { images?: readonly ImageRef[] }): ReactNode {
  if (images.length === 0) return null;
  return (
    <div className={`images ${images.length > 1 ? "several" : ""}`}>
      {images.map((image, index) => (
        <StoredImage key={`${index} ${image.hash}`} {...image} />
      ))}
    </div>
  );
}

function StoredImage({ hash, name, width, height }: ImageRef): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const url = useImage(hash);
  const title = oneLine(name);
  if (url === null)
    return (
      <p className="aside">
        <ImageOff /> <span className="clip">{title} is no longer stored.</span>
      </p>
    );
  return (
    <>
      <button
        type="button"
        className="image"
        // It has its size before it loads, so that the chat does not jump.
        style={{ aspectRatio: `${width} / ${height}`, width: `min(${width}px, var(--tallest) * ${width / height})` }}
        aria-label={`Enlarge ${title}`}
        title={title}
        onClick={() => setOpen(true)}
      >
        {url && <img src={url} alt={title} />}
      </button>
      {isOpen && (
        <Dialog title={title} isWide onClose={() => setOpen(false)}>
          <img className="enlarged" src={url} alt={title} />
        </Dialog>
      )}
    </>
  );
}

/** A plain `src` could not carry the token. Null if the image is lost. */
function useImage(hash: string): string | null | undefined {
  // A new snapshot renders the component again, whatever its topic.
  const { id, connection } = useSession(hash);
  const [url, setUrl] = useState<string | null>();
  const isWanted = url === undefined && connection === "connected";
  useEffect(() => {
    if (!isWanted) return;
    const leaving = new AbortController();
    fetchApi(`/sessions/${id}/images/${encodeURIComponent(hash)}`, { signal: leaving.signal })
      .then(async (response) => setUrl(await dataUrlOf(await response.blob())))
      .catch((error: unknown) => failedWith(error, "not-found") && setUrl(null));
    return () => leaving.abort();
  }, [id, hash, isWanted]);
  return url;
}
