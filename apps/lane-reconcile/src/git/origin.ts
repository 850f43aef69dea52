// What the reflogs and the recorded settings say of a branch: where it was cut from, and whether work was done on it.
import { HEADS, type LogEntry, type Recorded, type Ref } from "./repository";

/** The checkout with which a rebase begins. A pull's entry has its arguments in it, such as a URL. */
const REBASE_CHECKOUT = /^(?:rebase|pull)\b.*: checkout \S+$/;

/** Whether this entry made a commit, as opposed to moving the ref to one that was there. */
export function madeCommit({ commit, message }: LogEntry): boolean {
  if (message.startsWith("commit")) return true;
  // A rebase that ends on the commit that it started from had nothing to replay.
  if (/\(finish\): refs\/heads\/\S+ onto /.test(message)) return !message.endsWith(commit);
  const isMove =
    /^(branch|reset|checkout|fetch|clone|push|update by push)\b/i.test(message) ||
    /: (fast-forward|updating HEAD|storing head)/i.test(message) ||
    / \((start|abort|finish|reset)\): /.test(message) ||
    REBASE_CHECKOUT.test(message);
  return message !== "" && !isMove;
}

const CREATED = "branch: Created from ";

/** Whether the entry took commits from this branch's own copy on a remote. */
function tookOwnRemote(branch: string, { message }: LogEntry): boolean {
  const [, source = ""] = /^(?:branch: Created from|branch: Reset to|reset: moving to) (\S+)$/.exec(message) ?? [];
  const words = /^(?:pull|merge) ([^:]*):/.exec(message)?.[1]?.split(" ") ?? [source];
  return words.some((word) => word.endsWith(`/${branch}`) || (word === branch && message.startsWith("pull")));
}

/** `own`: work was done, and `commit` is the last of it. `none`: the branch has only ever pointed at others' commits. */
export type Work = { kind: "own"; commit: string } | { kind: "none" } | { kind: "unknown" };

export interface Logs {
  branch: LogEntry[];
  /** Of its worktree's HEAD, which also knows the commits made while detached. */
  head: LogEntry[];
}

export function workOn(branch: string, tip: string, logs: Logs, recorded: Recorded): Work {
  const madeHere = new Set(logs.head.filter(madeCommit).map(({ commit }) => commit));
  const last = logs.branch.find(
    (entry) => madeCommit(entry) || madeHere.has(entry.commit) || tookOwnRemote(branch, entry),
  );
  if (last) return { kind: "own", commit: last.commit };
  if (madeHere.has(tip)) return { kind: "own", commit: tip };
  const isWhole = logs.branch.at(-1)?.message.startsWith(CREATED) && logs.branch[0]?.commit === tip;
  return isWhole || recorded.start === tip ? { kind: "none" } : { kind: "unknown" };
}

const SWITCH = /^checkout: moving from (\S+) to (\S+)$/;

/** The branch that a checkout was on at that time, if it has left it since. */
function branchAt(time: number, headLog: LogEntry[]): string | undefined {
  const next = headLog.findLast((entry) => entry.time > time && SWITCH.test(entry.message));
  return next && SWITCH.exec(next.message)?.[1];
}

/** The full name of the local or remote branch that goes by this name. */
export function findBranch(name: string, refs: Map<string, Ref>): string | null {
  const found = [name, `${HEADS}${name}`, `refs/remotes/${name}`, `refs/remotes/${name}/HEAD`].find((ref) =>
    refs.has(ref),
  );
  return found ? (refs.get(found)?.target ?? found) : null;
}

/** Whether the ref is this very branch, here or on a remote. That it holds the branch's work proves nothing. */
export function isItself(branch: string, ref: string): boolean {
  return ref === HEADS + branch || (ref.startsWith("refs/remotes/") && ref.endsWith(`/${branch}`));
}

/** The branch that this one was cut from, if that is known and still there. */
export function cutFrom(
  branch: string,
  logs: Logs & { main: LogEntry[] },
  recorded: Recorded,
  refs: Map<string, Ref>,
): string | null {
  const created = logs.branch.at(-1);
  let name = recorded.base;
  if (!name && created?.message.startsWith(CREATED) && !tookOwnRemote(branch, created)) {
    name = created.message.slice(CREATED.length);
    if (name === "HEAD") name = branchAt(created.time, logs.main);
  }
  const ref = name ? findBranch(name, refs) : null;
  return ref && isItself(branch, ref) ? null : ref;
}

/** The base of a lane that names none: the main checkout's branch, or else the repository's default one. */
export function trunkOf(checkedOut: string | null, prefix: string, refs: Map<string, Ref>): string | null {
  const remote = refs.get("refs/remotes/origin/HEAD")?.target;
  const names = [checkedOut, remote?.replace("refs/remotes/origin/", ""), "main", "master", "trunk"];
  const local = names.find((name) => name && !name.startsWith(prefix) && refs.has(HEADS + name));
  return local ? HEADS + local : (remote ?? null);
}

/** The branch that a detached worktree was last on. */
export function lastBranch(headLog: LogEntry[], refs: Map<string, Ref>): string | null {
  const left = headLog.map(({ message }) => SWITCH.exec(message)?.[1]);
  return left.find((name) => name && refs.has(HEADS + name)) ?? null;
}

/** Commits that were made while detached, and left behind by the next checkout, which `git rebase BASE BRANCH` makes too. */
export function leftBehind({ head, branch }: Logs): string[] {
  const made = new Set(head.filter(madeCommit).map(({ commit }) => commit));
  const onBranch = new Set(branch.map(({ commit }) => commit));
  const leftBy = ({ message }: LogEntry, index: number): string => {
    const before = head[index + 1]?.commit ?? "";
    return SWITCH.exec(message)?.[1] ?? (REBASE_CHECKOUT.test(message) && !onBranch.has(before) ? before : "");
  };
  return head.map(leftBy).filter((from) => made.has(from));
}
