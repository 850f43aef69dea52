// Installs herdr's agent integration for the real agents: herdr's own where the server is real.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { quote, until, type World } from "../world";

const REPORT = join(import.meta.dir, "report.ts");

export async function installIntegration(w: World): Promise<void> {
  for (const agent of ["claude", "codex", "pi"]) await w.must([w.herdr, "integration", "install", agent]);
  if (w.kind === "real") return;

  const hooks = (agent: string) => {
    const command = [process.execPath, REPORT, agent].map(quote).join(" ");
    return { SessionStart: [{ hooks: [{ type: "command", command, timeout: 30 }] }] };
  };
  const settings = JSON.parse(w.read(".claude/settings.json"));
  w.write(".claude/settings.json", JSON.stringify({ ...settings, hooks: hooks("claude") }));
  w.write(".codex/hooks.json", JSON.stringify({ hooks: hooks("codex") }));
  w.write(".pi/agent/extensions/herdr-agent-state.ts", `export { default } from ${JSON.stringify(REPORT)};\n`);
}

/** Saves what answering "Trust all" at Codex's hook review saves. Only Codex can work out each hook's hash. */
export async function trustCodexHooks(w: World): Promise<void> {
  const server = w.start([join(w.bin, "codex"), "app-server"], { stdin: "pipe" });
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "tests", version: "0" } } },
    { id: 2, method: "hooks/list", params: {} },
  ];
  for (const request of requests) server.write(`${JSON.stringify(request)}\n`);
  const reply = await until(
    () => server.records.find(({ id }) => id === 2),
    () => `Codex's hooks\n${server.stderr}`,
  );
  server.end();
  await server.done;
  for (const { key, currentHash } of reply.result.data[0].hooks) {
    appendFileSync(
      w.path(".codex/config.toml"),
      `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
    );
  }
}
