import { Download, FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCompact, formatLocalTime, oneLine } from "../../../../text/index.ts";
import type { DocumentListing } from "../../api.ts";
import { downloadDocument, fetchDocument } from "../net/documents.ts";
import type { Resource } from "../net/use-resource.ts";
import { Markdown } from "../text/markdown.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Empty, Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";

const LARGEST_PREVIEW = 200_000;

export function Documents({ documents: { data, problem } }: { documents: Resource<DocumentListing[]> }): ReactNode {
  const { id } = useSession();
  const action = useAction();
  const [preview, setPreview] = useState<{ name: string; text: string }>();
  const show = async (name: string) => setPreview({ name, text: await (await fetchDocument(id, name)).text() });
  const download = (name: string) => downloadDocument(id, name);

  return (
    <>
      <Problem text={action.problem ?? problem} />
      {data?.length === 0 && (
        <Empty icon={FileText} title="No documents yet">
          <p>What the agents write in this chat's own folder shows up here, to read or download.</p>
        </Empty>
      )}
      <ul className="documents">
        {data?.map(({ name, bytes, modifiedAt }) => (
          <li key={name}>
            <button
              type="button"
              className="document"
              onClick={() => action.run(() => (bytes > LARGEST_PREVIEW ? download : show)(name))}
            >
              <span className="clip">{oneLine(name)}</span>
              <span className="muted small">
                {formatCompact(bytes).replace(/[kM]?$/, " $&B")} · {formatLocalTime(modifiedAt).slice(0, -3)}
              </span>
            </button>
            <button
              type="button"
              className="button icon"
              aria-label={`Download ${name}`}
              title="Download"
              onClick={() => action.run(() => download(name))}
            >
              <Download />
            </button>
          </li>
        ))}
      </ul>
      {preview && (
        <Dialog title={oneLine(preview.name)} isWide onClose={() => setPreview(undefined)}>
          {/\.md$/i.test(preview.name) ? (
            <Markdown text={preview.text} />
          ) : (
            <pre className="preview">{preview.text}</pre>
          )}
        </Dialog>
      )}
    </>
  );
}
