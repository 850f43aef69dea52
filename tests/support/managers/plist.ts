// Reads and writes XML property lists, strictly enough that a wrongly escaped one is refused.
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export function parsePlist(xml: string): any {
  let rest = /<plist[^>]*>(.*)<\/plist>\s*$/s.exec(xml)?.[1] ?? "";
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const found = pattern.exec(rest.trimStart());
    if (found) rest = rest.trimStart().slice(found[0].length);
    return found;
  };
  const value = (): any => {
    const flag = take(/^<(true|false)\/>/);
    if (flag) return flag[1] === "true";
    const leaf = take(/^<(key|string|integer)>((?:[^<&]|&(?:amp|lt|gt|quot|apos);)*)<\/\1>/);
    const text = leaf?.[2]?.replace(/&(\w+);/g, (_, name) => ENTITIES[name] ?? "");
    if (leaf) return leaf[1] === "integer" ? Number(text) : text;
    const tag = take(/^<(array|dict)>/)?.[1];
    if (!tag) throw new Error(`Not a property list, at: ${rest.slice(0, 60)}`);
    const items = [];
    while (!take(new RegExp(`^</${tag}>`))) items.push(tag === "dict" ? [value(), value()] : value());
    return tag === "dict" ? Object.fromEntries(items) : items;
  };
  return value();
}

function element(value: unknown): string {
  if (typeof value === "boolean") return `<${value}/>`;
  if (typeof value === "number") return `<integer>${value}</integer>`;
  if (typeof value === "string") return `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</string>`;
  if (Array.isArray(value)) return `<array>${value.map(element).join("")}</array>`;
  const entries = Object.entries(value as object).filter(([, one]) => one !== undefined);
  return `<dict>${entries.map(([key, one]) => `<key>${key}</key>${element(one)}`).join("\n")}</dict>`;
}

export function plist(value: object): string {
  return `<plist version="1.0">\n${element(value)}\n</plist>\n`;
}
