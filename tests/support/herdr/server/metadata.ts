// What `pane.report_metadata` sets on a pane.
import { HerdrError, type Json } from "../wire";

const FIELDS = ["title", "display_agent", "state_labels"];
const MAX_TTL_MS = 86_400_000;

const cut = (text: string): string => [...text.trim()].slice(0, 80).join("");

function validate(params: Json): void {
  const invalid = (message: string): HerdrError => new HerdrError("invalid_metadata_request", message);
  if (params.ttl_ms === 0) throw new HerdrError("invalid_metadata_ttl", "metadata ttl_ms must be at least 1");
  if (params.ttl_ms > MAX_TTL_MS)
    throw new HerdrError("invalid_metadata_ttl", `metadata ttl_ms must be ${MAX_TTL_MS} or less`);
  if (FIELDS.some((field) => params[field] && params[`clear_${field}`]))
    throw invalid("cannot set and clear the same metadata field");
  if (!params.tokens && !FIELDS.some((field) => params[field] || params[`clear_${field}`]))
    throw invalid("missing metadata field to set or clear");
}

export class Metadata {
  private readonly reports = new Map<string, Json>();
  private readonly tokens = new Map<string, { value: string }>();

  constructor(private readonly onTokenChange: () => void) {}

  report(params: Json): void {
    validate(params);
    const expire = (remove: () => void): unknown => params.ttl_ms && setTimeout(remove, params.ttl_ms);
    const given = FIELDS.filter((field) => params[field]);
    const cleared = FIELDS.filter((field) => params[`clear_${field}`]);
    if (given.length + cleared.length > 0) {
      const report: Json = cleared.length > 0 ? { ...this.reports.get(params.source) } : {};
      for (const field of cleared) delete report[field];
      for (const field of given) report[field] = field === "state_labels" ? params[field] : cut(params[field]);
      this.reports.delete(params.source);
      this.reports.set(params.source, report);
      expire(() => this.reports.get(params.source) === report && this.reports.delete(params.source));
    }
    for (const [key, value] of Object.entries<string | null>(params.tokens ?? {})) {
      const token = { value: cut(value ?? "") };
      if (token.value) this.tokens.set(key, token);
      else this.tokens.delete(key);
      expire(() => this.tokens.get(key) === token && this.tokens.delete(key) && this.onTokenChange());
    }
    if (params.tokens) this.onTokenChange();
  }

  clear(): void {
    this.reports.clear();
    this.tokens.clear();
  }

  fields(): Json {
    const tokens = Object.fromEntries([...this.tokens].map(([key, { value }]) => [key, value]));
    return Object.assign({ tokens: this.tokens.size > 0 ? tokens : undefined }, ...this.reports.values());
  }
}
