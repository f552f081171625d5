// Asks whether to trust a folder's settings.
import { ShieldQuestion } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { isConfined, liveAgents } from "../../../../protocol/index.ts";
import { counted, spelledOut } from "../../../../text/index.ts";
import type { TrustListing, TrustRequest } from "../../api.ts";
import { api } from "../net/api.ts";
import { useResource } from "../net/use-resource.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";
import { addNote } from "./notes.ts";

export const trustPath = (folder: string): string => `/trust?${new URLSearchParams({ folder })}`;

interface TrustDialogProps {
  request: TrustRequest;
  labels: { no: string; yes: string };
  onAnswer(isTrusted: boolean): unknown;
  onClose(): void;
}

export function TrustDialog({ request, labels, onAnswer, onClose }: TrustDialogProps): ReactNode {
  const action = useAction();
  const answer = (isTrusted: boolean) => () =>
    action.run(async () => {
      if (isTrusted) await api.post("/trust", request);
      await onAnswer(isTrusted);
    });
  return (
    <Dialog title="Trust this folder's settings?" onClose={onClose}>
      <p>
        <code>{request.folder}</code> has settings that take effect only if you trust them:
      </p>
      <pre className="output">{spelledOut(request.settings.join("\n"))}</pre>
      <Problem text={action.problem} />
      <div className="row end">
        <button type="button" className="button" data-autofocus onClick={answer(false)}>
          {labels.no}
        </button>
        <button type="button" className="button primary" onClick={answer(true)}>
          {labels.yes}
        </button>
      </div>
    </Dialog>
  );
}

/** Shown for as long as the workspace has settings that wait for trust, unless the user has said no to those. */
export function TrustBanner(): ReactNode {
  const session = useSession("fleet");
  const { state } = session;
  const [isOpen, setOpen] = useState(false);
  const [revision, setRevision] = useState(0);
  const reload = () => setRevision((count) => count + 1);
  // Trust may be given in another tab, or in a terminal.
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("focus", () => setRevision((count) => count + 1), listening);
    return () => listening.abort();
  }, []);
  const path = isConfined(state) ? undefined : trustPath(state.cwd);
  const settings = useResource<TrustListing>(path, `${revision} ${state.received.at(-1)}`).data?.settings ?? [];
  const declined = stored(`${session.id}/declined`, "");
  if (useSignal(declined) === String(settings) || !path || settings.length === 0) return null;

  function close(): void {
    setOpen(false);
    reload();
  }

  function onAnswer(isTrusted: boolean): void {
    const when = liveAgents(state).length > 0 ? "once the present work has ended" : "from your next message on";
    if (isTrusted)
      addNote(session, {
        type: "output",
        title: "Trusted",
        text: `The folder's settings hold ${when}.`,
        isProse: true,
      });
    else declined.set(String(settings));
    close();
  }

  return (
    <div className="banner attention">
      <ShieldQuestion />
      <span>This folder has {counted(settings.length, "setting")} that Flotilla ignores without your trust.</span>
      <button type="button" className="button" onClick={() => setOpen(true)}>
        Review
      </button>
      {isOpen && (
        <TrustDialog
          request={{ folder: state.cwd, settings }}
          labels={{ no: "Go on without them", yes: "Trust them" }}
          onAnswer={onAnswer}
          onClose={close}
        />
      )}
    </div>
  );
}
