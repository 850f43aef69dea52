// Codex's findings as data: from its reviewer's prose, or from the JSON of the plugin's adversarial review.
import { isAbsolute, relative } from "node:path";
import { type Fields, isFields, textOrNull } from "@drover/core/cli/record";

export interface Finding {
  /** 0 is the gravest, 3 the slightest. */
  priority: number | null;
  title: string;
  body: string;
  /** Relative to the repository, if it lies within it. */
  file: string | null;
  line_start: number | null;
  line_end: number | null;
}

export interface Review {
  summary: string;
  findings: Finding[];
  findings_markdown: string;
}

const HEADING = /^(?:Full review comments|Review comment):[ \t]*$/gm;
const ITEM = /^- (?:\[[ x]\] )?(?:\[P(\d)\] )?(.*?)(?: — (\/.*|[^—]*):(\d+)-(\d+))?$/;
const SEVERITIES = ["critical", "high", "medium", "low"];

function within(repo: string, file: string | null): string | null {
  if (file === null || !isAbsolute(file)) return file;
  const path = relative(repo, file);
  return path.startsWith("../") ? file : path;
}

function numberOrNull(value: unknown): number | null {
  return value === undefined || value === null || Number.isNaN(Number(value)) ? null : Number(value);
}

export function fromProse(output: string, repo: string): Review {
  const text = output.replaceAll("\r\n", "\n").trim();
  const heading = [...text.matchAll(HEADING)].at(-1);
  if (!heading) return { summary: text, findings: [], findings_markdown: text.split("\n").slice(-40).join("\n") };
  const markdown = text.slice(heading.index);
  const items = markdown.split(/^(?=- )/m).slice(1);
  const findings = items.map((item): Finding => {
    const [first = "", ...rest] = item.split("\n");
    const [, priority, title = first, file = null, start, end] = ITEM.exec(first.trimEnd()) ?? [];
    return {
      priority: numberOrNull(priority),
      title,
      body: rest
        .map((line) => line.replace(/^ {2}/, ""))
        .join("\n")
        .trim(),
      file: within(repo, file),
      line_start: numberOrNull(start),
      line_end: numberOrNull(end),
    };
  });
  return { summary: text.slice(0, heading.index).trim(), findings, findings_markdown: markdown };
}

export function findingText({ priority, title, body, file, line_start, line_end }: Finding): string {
  const place =
    file === null ? "" : ` — ${file}${line_start === null ? "" : `:${line_start}-${line_end ?? line_start}`}`;
  return `- ${priority === null ? "" : `[P${priority}] `}${title}${place}\n${body.replace(/^(?=.)/gm, "  ")}`.trimEnd();
}

/** Null if this is not the plugin's result. */
export function fromVerdict(result: unknown, repo: string): Review | null {
  if (!isFields(result) || typeof result.summary !== "string" || !Array.isArray(result.findings)) return null;
  const findings = result.findings.filter(isFields).map((one: Fields): Finding => {
    const severity = SEVERITIES.indexOf(String(one.severity));
    return {
      priority: severity < 0 ? null : severity,
      title: String(one.title ?? ""),
      body: [one.body, one.recommendation].filter(textOrNull).join("\n\n"),
      file: within(repo, textOrNull(one.file)),
      line_start: numberOrNull(one.line_start),
      line_end: numberOrNull(one.line_end),
    };
  });
  const findings_markdown = findings.map(findingText).join("\n\n") || result.summary;
  return { summary: result.summary, findings, findings_markdown };
}
