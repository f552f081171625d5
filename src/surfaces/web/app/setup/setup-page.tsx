import "./setup.css";
import { type ReactNode, useState } from "react";
import type { SetupStatus } from "../../api.ts";
import { useResource } from "../net/use-resource.ts";
import { newChatId } from "../session/new-chat.ts";
import { Page } from "../shell/page.tsx";
import { Problem } from "../ui/notices.tsx";
import { reveal } from "../ui/reveal.ts";
import { KeyForm } from "./key-form.tsx";
import { SavedServers } from "./saved-servers.tsx";
import { ServerFinder } from "./server-finder.tsx";

export function SetupPage({ onDone }: { onDone(): void }): ReactNode {
  const { data, problem, set } = useResource<SetupStatus>("/setup");
  // Each change shows the top of the page anew, since its outcome is told there.
  const [changes, setChanges] = useState(0);

  function changed(status: SetupStatus): void {
    set(status);
    // This tab's unused chat would go on with the server that was removed.
    if (!status.model) newChatId.set("");
    setChanges((count) => count + 1);
  }

  function saved(status: SetupStatus): void {
    changed(status);
    if (!status.advice) onDone();
  }

  return (
    <Page title="Choose a model">
      <Problem text={problem} />
      {data && (
        <>
          <div key={changes} ref={reveal} className="outcome stack">
            <p>
              {data.model ? (
                <>
                  New chats use <code>{data.model}</code>.
                </>
              ) : (
                "Flotilla needs a model to work with."
              )}{" "}
              <span className="muted">Your choice is kept on this machine, in a file that only you can read.</span>
            </p>
            {data.advice && (
              <div className="row advice" role="status">
                <p>{data.advice}</p>
                <button type="button" className="button" onClick={onDone}>
                  Go on
                </button>
              </div>
            )}
          </div>
          <SavedServers status={data} onSaved={saved} onChanged={changed} />
          <KeyForm providers={data.providers} onSaved={saved} />
          <ServerFinder status={data} onSaved={saved} />
          <p className="muted small">
            No key and no server? Run <code>flotilla setup</code> in a terminal to download a small open model that runs
            on this machine.
          </p>
        </>
      )}
    </Page>
  );
}
