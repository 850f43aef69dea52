// The notebook of a power PM. Scaffolding adds what is missing, and never changes what is there.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { listFolder, writeNew } from "@drover/core/store/files";

const FOLDERS = ["GOAL", "PLAN", "TODO", "DECISION", "LEARNING", "MEMORY"];
export const CHARTER = "GOAL/00-charter.md";

const HUB = `# PM notebook

This folder is the memory of one PM. The PM reads, decides, asks, drives and verifies. It never writes code.
The project's own CLAUDE.md or AGENTS.md is background, not a task list. \`pm-assign read\` prints the assignment.

## Read in this order
1. \`DIGEST.md\`, then \`STATE.md\`
2. \`GOAL/00-charter.md\`, then the ACTIVE and BLOCKED notes of \`GOAL/\`, \`PLAN/\` and \`TODO/\`
3. The end of \`RUNLOG.md\`, then the project's git log since its last line

## Map
| Path | Holds |
|---|---|
| \`GOAL/\` | The charter, and one file a goal |
| \`PLAN/\` | Approaches |
| \`TODO/\` | Tasks of one mission each |
| \`DECISION/\` | Choices, with their reasons |
| \`LEARNING/\` | Lessons |
| \`MEMORY/\` | Facts that last |
| \`STATE.md\` | The present |
| \`DIGEST.md\` | One page to catch up from |
| \`RUNLOG.md\` | One line a turn, appended |

## Rules
- Goals, plans and tasks are \`<STATE>-NN-<slug>.md\`. STATE is PENDING, ACTIVE, BLOCKED, DONE or DROPPED.
- Records and the charter are \`NN-<slug>.md\`. Slugs are lower-case and hyphenated.
- NN counts up within a folder and is never used again, so a link such as \`[[TODO/03]]\` survives a rename.
- A note opens with \`STATUS:\`, which matches its prefix, and \`KIND:\` (charter, goal, plan, todo, decision, learning or memory).
- A plan or a task links to its goal.
- To change a note's state, rename it and change its STATUS. Supersede a note; never delete one.
- STATE.md, DIGEST.md and RUNLOG.md only restate the notes.
- No secret goes into any file here.
`;

function charter(mandate: string | null): string {
  const unknown = "Not known yet. Ask the human.";
  return `STATUS: ${mandate ? "ACTIVE" : "PENDING"}
KIND: charter

# Charter

## Aim
${mandate ?? unknown}

## What winning is
${unknown}

## Freedom
The assignment's autopilot level, until the human says more.
`;
}

/** The files that the notebook lacks, by their paths within it. */
export function missingPages(world: string, mandate: string | null): Record<string, string> {
  const pages = {
    "AGENTS.md": HUB,
    // Claude Code loads this name alone.
    "CLAUDE.md": "@AGENTS.md\n",
    [CHARTER]: charter(mandate),
    "STATE.md": "# State\n\nNo work has started.\n",
    "DIGEST.md": "# Digest\n\nNothing to catch up on. Begin with [[GOAL/00]].\n",
    "RUNLOG.md": "# Run log\n\n",
  };
  const hasCharter = listFolder(join(world, "GOAL")).some((file) => /^([A-Z]+-)?00-/.test(file));
  const lacks = (page: string): boolean => (page === CHARTER ? !hasCharter : !existsSync(join(world, page)));
  return Object.fromEntries(Object.entries(pages).filter(([page]) => lacks(page)));
}

export function scaffold(world: string, pages: Record<string, string>): void {
  for (const folder of FOLDERS) mkdirSync(join(world, folder), { recursive: true });
  for (const [page, text] of Object.entries(pages)) writeNew(join(world, page), text, 0o644);
}
