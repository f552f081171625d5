import { type ReactNode, useState } from "react";
import type { TrustListing, TrustRequest } from "../../api.ts";
import { api } from "../net/api.ts";
import { Dialog } from "../ui/dialog.tsx";
import { moveFocus } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";
import { FolderBrowser } from "./folder-browser.tsx";
import { TrustDialog, trustPath } from "./trust.tsx";

export function ComputerDialog({ onClose }: { onClose(): void }): ReactNode {
  const session = useSession();
  const action = useAction();
  const [untrusted, setUntrusted] = useState<TrustRequest>();
  const { computer } = session.state.choices;

  const moveTo = (folder: string | null) => session.send({ type: "computer", folder }).then(onClose);

  async function attach(folder: string): Promise<void> {
    const { settings } = await api.get<TrustListing>(trustPath(folder));
    if (settings.length > 0) setUntrusted({ folder, settings });
    else await moveTo(folder);
  }

  if (untrusted)
    return (
      <TrustDialog
        request={untrusted}
        labels={{ no: "Attach without them", yes: "Trust and attach" }}
        onAnswer={() => moveTo(untrusted.folder)}
        onClose={onClose}
      />
    );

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
