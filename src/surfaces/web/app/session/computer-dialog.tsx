import { type ReactNode, useState } from "react";
import { spelledOut } from "../../../../text/index.ts";
import type { TrustListing, TrustRequest } from "../../api.ts";
import { api } from "../net/api.ts";
import { Dialog } from "../ui/dialog.tsx";
import { moveFocus } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";
import { FolderBrowser } from "./folder-browser.tsx";

export function ComputerDialog({ onClose }: { onClose(): void }): ReactNode {
  const session = useSession();
  const action = useAction();
  const [untrusted, setUntrusted] = useState<TrustRequest>();
  const { computer } = session.state.choices;

  const moveTo = (folder: string | null) => session.send({ type: "computer", folder }).then(onClose);

  async function attach(folder: string): Promise<void> {
    const { settings } = await api.get<TrustListing>(`/trust?${new URLSearchParams({ folder })}`);
    if (settings.length > 0) setUntrusted({ folder, settings });
    else await moveTo(folder);
  }

  if (untrusted) {
    const { folder, settings } = untrusted;
    const trust = () => api.post("/trust", untrusted).then(() => moveTo(folder));
    return (
      <Dialog key="trust" title="Trust this folder's settings?" onClose={onClose}>
        <p>
          <code>{folder}</code> has settings that take effect only if you trust them:
        </p>
        <pre className="output">{spelledOut(settings.join("\n"))}</pre>
        <Problem text={action.problem} />
        <div className="row end">
          <button type="button" className="button" data-autofocus onClick={() => action.run(() => moveTo(folder))}>
            Attach without them
          </button>
          <button type="button" className="button primary" onClick={() => action.run(trust)}>
            Trust and attach
          </button>
        </div>
      </Dialog>
    );
  }

  return (
    <Dialog title="Attach a computer" onClose={onClose} onKeyDown={moveFocus}>
      <p className="muted">The chat gets this folder and the shell, on the machine that runs Flotilla.</p>
      <FolderBrowser start={computer ?? ""}>
        {(folder) => (
          <>
            <Problem text={action.problem} />
            <div className="row end">
              {computer && (
                <button type="button" className="button" onClick={() => action.run(() => moveTo(null))}>
                  Detach
                </button>
              )}
              <button
                type="button"
                className="button primary"
                disabled={!folder || action.isBusy}
                onClick={() => action.run(() => attach(folder))}
              >
                Attach this folder
              </button>
            </div>
          </>
        )}
      </FolderBrowser>
    </Dialog>
  );
}
