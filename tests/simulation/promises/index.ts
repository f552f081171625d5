import type { World } from "../world.ts";
import { claimsHold, overwritesAreSeen } from "./files.ts";
import { budgetsHold, guardsHold, slotsHold } from "./limits.ts";
import {
  checkpointsAreTrue,
  itemsGetTheirPaths,
  itemsRunOnce,
  longMapsHaveConsent,
  outputsHoldTheRows,
  rowsAreTrue,
  windowsHold,
} from "./maps.ts";
import { outagesAreProbed, outagesCostTime } from "./outages.ts";
import { coolDownsHold, fleetFinishes } from "./pace.ts";
import { resultsArriveOnce, statusesAreTrue, steersArriveOnce } from "./results.ts";
import { effectsHappenOnce, stepsAreKept } from "./work.ts";

/** The checks of promises 1 to 5. Each yields what it finds wrong. */
const PROMISES = [
  [resultsArriveOnce, statusesAreTrue, steersArriveOnce, rowsAreTrue, outputsHoldTheRows],
  [stepsAreKept, effectsHappenOnce, outagesCostTime, itemsRunOnce, checkpointsAreTrue],
  [overwritesAreSeen, claimsHold, itemsGetTheirPaths],
  [budgetsHold, slotsHold, guardsHold, windowsHold, longMapsHaveConsent],
  [coolDownsHold, outagesAreProbed, fleetFinishes],
];

/** The first breach that each check finds. */
export const breachesIn = (world: World): string[] =>
  PROMISES.flatMap((checks, index) =>
    checks.flatMap((check) => [...check(world)].slice(0, 1)).map((breach) => `promise ${index + 1}: ${breach}`),
  );
