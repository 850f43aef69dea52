// The recent server-wide events, which every new subscription is told again.
import type { Json } from "../wire";

const KEPT = 512;

export class Events {
  private readonly recent: { seq: number; type: string; line: Json }[] = [];
  private count = 0;

  emit(type: string, data: Json): void {
    const event = type.replace(".", "_");
    this.recent.push({ seq: ++this.count, type, line: { event, data: { type: event, ...data } } });
    if (this.recent.length > KEPT) this.recent.shift();
  }

  /** A function that gives the next event of this type each time that it is called, if there is one. */
  follow(type: string): () => Json | undefined {
    let seen = 0;
    return () => {
      const next = this.recent.find((event) => event.seq > seen && event.type === type);
      seen = next?.seq ?? this.count;
      return next?.line;
    };
  }
}
