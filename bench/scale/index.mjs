// Whether cost grows no faster than the work, at sizes far beyond the other parts'.
import { claim, ended, queue } from "./agents.mjs";
import { calls } from "./calls.mjs";
import { reader } from "./reader.mjs";
import { sessions } from "./sessions.mjs";

export const SCALE = new Map(Object.entries({ queue, ended, claim, calls, sessions, reader }));
