import { lstatSync } from "node:fs";
import { refusal } from "../cli/failure";
import { statePath } from "../store/paths";

export function pauseFile(): string {
  return statePath("PAUSE");
}

/** A state folder that cannot be read throws: that is not "no pause". */
export function isPaused(): boolean {
  return lstatSync(pauseFile(), { throwIfNoEntry: false }) !== undefined;
}

export function refuseIfPaused(): void {
  if (!isPaused()) return;
  throw refusal("paused", `The fleet is paused: ${pauseFile()} exists`, { hint: "pm-status unpause" });
}
