import { CornerLeftUp, Folder } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FolderListing } from "../../api.ts";
import { useResource } from "../net/use-resource.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";

/** The list is drawn anew in each folder. */
const passFocus = passingFocusTo(() => document.querySelector(".folders button"));

export function FolderBrowser({ start, children }: { start: string; children(folder: string): ReactNode }): ReactNode {
  const [wanted, setWanted] = useState(start);
  const [typed, setTyped] = useState<string>();
  const { data, problem } = useResource<FolderListing>(
    `/folders${wanted && `?${new URLSearchParams({ path: wanted })}`}`,
  );
  const folder = typed ?? (wanted || (data?.path ?? ""));

  function open(path: string): void {
    setWanted(path);
    setTyped(undefined);
  }

  return (
    <>
      <input
        className="input"
        aria-label="Folder"
        spellCheck={false}
        data-autofocus
        data-stop
        value={folder}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && open(folder)}
      />
      <Problem text={problem} />
      <ul className="choices folders card" aria-label="Folders">
        {data?.parent && (
          <li>
            <button type="button" data-stop onClick={() => open(data.parent ?? "")}>
              <CornerLeftUp /> Up
            </button>
          </li>
        )}
        {data?.folders.map((name) => (
          <li key={name} ref={passFocus}>
            <button type="button" data-stop onClick={() => open(`${data.path.replace(/\/$/, "")}/${name}`)}>
              <Folder /> <span className="clip">{name}</span>
            </button>
          </li>
        ))}
      </ul>
      {children(folder)}
    </>
  );
}
