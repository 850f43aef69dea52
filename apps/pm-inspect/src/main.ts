import { defineCommand, main } from "@drover/core/cli/command";
import { capabilities } from "./capabilities";
import { diagnose } from "./diagnose";
import { list } from "./list";
import { read } from "./read";
import { resolve } from "./resolve";
import { review } from "./review";
import { tail } from "./tail";

export const command = defineCommand({
  name: "pm-inspect",
  kind: "agent",
  masked: true,
  summary: "Look at the agents of a herdr server. It changes nothing, and masks secrets in all that it prints",
  examples: [
    ["See who needs a person", "pm-inspect list"],
    ["Read an agent's last turns", "pm-inspect tail --name api"],
    ["Find out what is wrong with this machine", "pm-inspect capabilities"],
  ],
  flags: {},
  verbs: { list, resolve, read, tail, diagnose, capabilities, review },
});

if (import.meta.main) await main(command);
