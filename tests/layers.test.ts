// Each layer of core imports only those above it, core knows no binary, and no app imports another.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

const ROOT = join(import.meta.dir, "..");
const RANK = { cli: 0, proc: 0, store: 0, herdr: 1, agents: 2, fleet: 3 };

function isAllowed(file, specifier) {
  const inCore = specifier.replace(/^@drover\/core\//, "packages/core/src/");
  const target = specifier.startsWith(".") ? normalize(join(dirname(file), specifier)) : inCore;
  const [area, owner, , layer] = file.split("/");
  if (specifier === "bun:ffi") return ["retire-run", "restore-cleanup"].includes(owner);
  if (target === specifier) return !specifier.startsWith("@drover/");
  if (target.startsWith("packages/core/src/")) return area === "apps" || RANK[target.split("/")[3]] <= RANK[layer];
  return area === "apps" ? target.startsWith(`apps/${owner}/`) : target === "package.json";
}

test("the source keeps to its layers", () => {
  const files = [...new Bun.Glob("{apps,packages}/*/src/**/*.ts").scanSync(ROOT)].filter(
    (f) => !f.endsWith(".test.ts"),
  );
  const imports = files.flatMap((file) =>
    [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"[;)]/g)].map((match) => [
      file,
      match[1],
    ]),
  );
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([file, specifier]) => !isAllowed(file, specifier))).toEqual([]);
});

test.each([
  ["packages/core/src/cli/a.ts", "../herdr/client"],
  ["packages/core/src/fleet/a.ts", "../../../../apps/pm/src/main"],
  ["apps/pm/src/a.ts", "../../pm-await/src/main"],
  ["apps/pm/src/a.ts", "@drover/pm-await"],
  ["apps/pm/src/a.ts", "../../../tests/support/world"],
])("%s may not import %s", (file, specifier) => {
  expect(isAllowed(file, specifier)).toBe(false);
});
