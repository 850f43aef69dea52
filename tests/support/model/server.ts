// A model on the loopback interface, which lets the real agents run with no account and no network.
import { speak } from "../agent/script";
import { answer, type Conversation, cwdOf } from "./answer";
import { anthropic, openai, type Protocol } from "./protocols";

const PROTOCOLS: Record<string, Protocol> = { "/v1/messages": anthropic, "/v1/responses": openai };

export type ModelServer = Disposable & {
  url: string;
  /** Every conversation that an agent sent, oldest first. */
  requests: Conversation[];
  /** The prompts of the conversation that was last worked on, as the model got them. */
  prompts(): string[];
};

export function startModel(): ModelServer {
  const requests: Conversation[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const protocol = PROTOCOLS[new URL(request.url).pathname];
      if (!protocol || request.method !== "POST") return new Response("Not found", { status: 404 });
      const body = await request.json();
      const conversation = protocol.read(body);
      requests.push(conversation);

      const { parts, call, fail } = answer(conversation);
      const text = speak(parts, cwdOf(conversation), request.signal);
      if (fail) {
        await Array.fromAsync(text);
        return Response.json(protocol.error(fail), { status: fail, headers: { "x-should-retry": "false" } });
      }
      async function* stream() {
        for await (const event of (protocol as Protocol).events(text, call, body)) {
          yield `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
        }
      }
      return new Response(stream() as any, { headers: { "content-type": "text/event-stream" } });
    },
  });
  server.unref();
  return {
    url: server.url.origin,
    requests,
    prompts() {
      const items = requests.findLast(({ tools }) => tools.length)?.items ?? [];
      return items.filter((item) => item.role === "prompt").map((item) => item.text);
    },
    [Symbol.dispose]: () => void server.stop(true),
  };
}
