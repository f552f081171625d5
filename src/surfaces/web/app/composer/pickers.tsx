import { Folder, Gauge, type LucideIcon, Monitor, PencilRuler, Shield } from "lucide-react";
import { type ReactNode, useState } from "react";
import {
  type ChatMode,
  type CodeMode,
  isConfined,
  type Overview,
  type PermissionMode,
} from "../../../../protocol/index.ts";
import { counted } from "../../../../text/index.ts";
import { ComputerDialog } from "../session/computer-dialog.tsx";
import { useSession } from "../session/context.ts";
import { baseName } from "../ui/paths.ts";
import type { Action } from "../ui/use-action.ts";

type Options<Value extends string> = Record<Value, [name: string, meaning: string]>;

/** The numbers depend on the settings, and are unknown while those cannot be read. */
function modesWith(limits?: Overview["maxConcurrentByMode"]): Options<ChatMode | "off"> {
  const agents = (mode: ChatMode | "off") => (limits ? `${counted(limits[mode], "agent")} at once,` : "agents");
  return {
    standard: ["Standard", `${agents("standard")} on their usual models`],
    fast: ["Fast", `${agents("fast")} on small models`],
    max: ["Max", `${agents("max")} on large models`],
    off: ["No mode", `${agents("off")} as the settings say`],
  };
}

const CODE: Options<CodeMode> = {
  off: ["No plan", "outside programming mode"],
  plan: ["Plan", "read only, toward a plan"],
  execute: ["Execute", "carry out the plan"],
};
const PERMISSIONS: Options<PermissionMode> = {
  ask: ["Ask", "before edits and commands"],
  auto: ["Auto", "edit freely, ask before commands that may change things"],
  all: ["Allow all", "ask for nothing"],
};

/** The choices of the session that stand under the message box. Each is a slash command. */
export function Pickers({ action }: { action: Action }): ReactNode {
  const session = useSession("fleet");
  const { state, view } = session;
  const { mode, code, computer, permissions = view.overview?.permissions } = state.choices;
  const [isAttaching, setAttaching] = useState(false);
  const chooser = (command: string) => (value: string) =>
    action.run(() => session.send({ type: "input", text: `${command} ${value}` }));
  return (
    <div className="pickers">
      <Picker
        label="Mode"
        icon={Gauge}
        options={modesWith(view.overview?.maxConcurrentByMode)}
        value={mode ?? "off"}
        onPick={chooser("/mode")}
      />
      {state.ownFolder ? (
        <button type="button" className="button quiet" title={computer ?? undefined} onClick={() => setAttaching(true)}>
          <Monitor className={computer ? "toned good" : ""} />
          <span className="clip">{computer ? baseName(computer) : "Attach a computer"}</span>
        </button>
      ) : (
        <span className="workspace" title={state.cwd}>
          <Folder /> <span className="clip">{baseName(state.cwd)}</span>
        </span>
      )}
      {!isConfined(state) && (
        <Picker
          label="Programming mode"
          icon={PencilRuler}
          options={CODE}
          value={code ?? "off"}
          onPick={chooser("/code")}
        />
      )}
      {!isConfined(state) && permissions && (
        <Picker
          label="Permissions"
          icon={Shield}
          options={PERMISSIONS}
          value={permissions}
          onPick={chooser("/permissions")}
        />
      )}
      {isAttaching && <ComputerDialog onClose={() => setAttaching(false)} />}
    </div>
  );
}

interface PickerProps<Value extends string> {
  label: string;
  icon: LucideIcon;
  options: Options<Value>;
  value: Value;
  onPick(value: string): void;
}

/** The browser's own menu lies unseen over a button that shows the short name. */
function Picker<Value extends string>({ label, icon: Icon, options, value, onPick }: PickerProps<Value>): ReactNode {
  return (
    <span className="button quiet picker" title={label}>
      <Icon />
      <span aria-hidden>{options[value][0]}</span>
      <select aria-label={label} value={value} onChange={(event) => onPick(event.target.value)}>
        {Object.entries<Options<Value>[Value]>(options).map(([option, [name, meaning]]) => (
          <option key={option} value={option}>
            {name}: {meaning}
          </option>
        ))}
      </select>
    </span>
  );
}
