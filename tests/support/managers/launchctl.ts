// The stand-in `launchctl`: it hands its arguments to the stand-in launchd. Usage: launchctl.ts SOCKET VERB…
const [unix, ...args] = process.argv.slice(2);
const reply = await fetch("http://localhost/", { unix, method: "POST", body: JSON.stringify(args) });
const { status, stdout = "", stderr = "" } = (await reply.json()) as any;
await Bun.write(Bun.stdout, stdout);
await Bun.write(Bun.stderr, stderr);
process.exit(status);

export {};
