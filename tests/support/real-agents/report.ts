// Takes the place of herdr's integration on the stand-in: a SessionStart hook when run, and a pi extension when loaded.
import { exchange } from "../herdr/wire";

let seq = 0;

async function report(agent: string, method: string, fields: object): Promise<void> {
  const { HERDR_SOCKET_PATH: socket, HERDR_PANE_ID: pane_id } = process.env;
  seq = Math.max(seq + 1, Date.now() * 1000);
  const params = { pane_id, source: `herdr:${agent}`, agent, seq, ...fields };
  if (socket && pane_id) await exchange(socket, { id: `herdr:${agent}:${seq}`, method, params }).catch(() => {});
}

export default function extension(pi: any): void {
  const session = (context: any) => ({ agent_session_path: context.sessionManager.getSessionFile() });
  const state = (state: string, context: any) => report("pi", "pane.report_agent", { ...session(context), state });
  pi.on("session_start", async ({ reason }: any, context: any) => {
    await report("pi", "pane.report_agent_session", { ...session(context), session_start_source: reason });
    await state("idle", context);
  });
  pi.on("agent_start", (_: unknown, context: any) => state("working", context));
  pi.on("agent_settled", (_: unknown, context: any) => state("idle", context));
}

if (process.argv[1]?.endsWith("report.ts")) {
  Bun.stdin.json().then(({ session_id, source }) => {
    const fields = { agent_session_id: session_id, session_start_source: source };
    return report(process.argv[2] as string, "pane.report_agent_session", fields);
  });
}
