// A test's handle on the stand-in's fault injection.
import { call, HerdrError, type Json } from "../herdr/wire";
import { idOf, type PaneLike } from "./pane";
import { PATIENCE_MS } from "./until";

/** Which requests a fault catches. A method is a name, several joined by `|`, or `*`. */
export interface Selection {
  /** Lets this many matching requests pass first. */
  skip?: number;
  /** Catches this many. By default all, and one for a hold. */
  times?: number;
  /** Only requests whose parameters, as JSON, hold this text. */
  match?: string;
  /** The request takes effect before the fault strikes. */
  after?: boolean;
}

export interface Hold {
  /** Resolves to the request once one is held. */
  reached(): Promise<{ method: string; params: Json }>;
  release(): Promise<void>;
  /** Closes the connection with no answer. */
  drop(): Promise<void>;
}

const READS =
  /^(ping|session\.snapshot|events\..*|\w+\.(list|get|current|read|wait|explain|layout|process_info|wait_for_output))$/;
/** Agents send these themselves. */
const AGENT_REPORTS = /^pane\.(report_agent|release_agent)/;

export class Faults {
  constructor(private readonly socket: string) {}

  /** Swallows the next Enters sent to this pane, or to any pane that hosts an agent. */
  async eatEnters(count: number, pane?: PaneLike): Promise<void> {
    await this.control("eat_enters", { count, pane: pane && idOf(pane) });
  }

  /** The pane's agent stays listed after it dies. */
  async keepListed(pane: PaneLike): Promise<void> {
    await this.control("keep_listed", { pane: idOf(pane) });
  }

  async forceStatus(pane: PaneLike, status: string | null): Promise<void> {
    await this.control("force_status", { pane: idOf(pane), status });
  }

  /** Every terminal id changes. For `blindMs`, or until `clear`, no agent is listed and every pane has `status`. */
  async handoff(options: { blindMs?: number; status?: string } = {}): Promise<void> {
    await this.control("handoff", options);
  }

  async version(version: string): Promise<void> {
    await this.control("version", { version });
  }

  async hang(method: string, selection: Selection = {}): Promise<void> {
    await this.control("fault", { method, action: "hang", ...selection });
  }

  async garble(method: string, selection: Selection & { text?: string } = {}): Promise<void> {
    await this.control("fault", { method, action: "garble", ...selection });
  }

  async drop(method: string, selection: Selection = {}): Promise<void> {
    await this.control("fault", { method, action: "drop", ...selection });
  }

  /** Answers with `result` or `error`, or merges `patch` into the true result (into each item, for a list). */
  async override(
    method: string,
    change: Selection & { result?: Json; error?: Json; patch?: Json },
    selection: Selection = {},
  ): Promise<void> {
    const { result, error, ...rest } = change;
    await this.control("fault", { method, action: "override", reply: { result, error }, ...rest, ...selection });
  }

  /** Stops one request before it takes effect, or after that and before its answer. */
  async hold(method: string, { when, ...selection }: Selection & { when?: "before" | "after" } = {}): Promise<Hold> {
    const { index } = await this.control("fault", {
      method,
      action: "hold",
      times: 1,
      after: when === "after",
      ...selection,
    });
    const release = async (deliver: boolean): Promise<void> => void (await this.control("release", { index, deliver }));
    return {
      reached: () => this.control("reached", { index, timeout_ms: PATIENCE_MS }) as ReturnType<Hold["reached"]>,
      release: () => release(true),
      drop: () => release(false),
    };
  }

  /** Ends every fault but the version, and releases what is held. */
  async clear(): Promise<void> {
    await this.control("clear");
  }

  /** Every request so far, apart from the test's own. */
  async requests(method?: string): Promise<{ id: string; method: string; params: Json; at: number }[]> {
    return (await this.control("requests")).requests.filter((request: Json) => !method || request.method === method);
  }

  /** The requests that could change something, apart from agents' reports on themselves. */
  async writes(): Promise<{ method: string; params: Json }[]> {
    return (await this.requests()).filter(({ method }) => !READS.test(method) && !AGENT_REPORTS.test(method));
  }

  /** All that was ever typed into the pane, by the test too. */
  async input(pane: PaneLike): Promise<string> {
    return (await this.control("input", { pane: idOf(pane) })).input;
  }

  private async control(verb: string, params: Json = {}): Promise<Json> {
    try {
      return await call(this.socket, `standin.${verb}`, params);
    } catch (error) {
      if (!(error instanceof HerdrError && error.message.includes("unknown variant"))) throw error;
      throw new Error("Faults need the stand-in: use world({ standIn: true }) or test.skipIf(standInOnly)");
    }
  }
}
