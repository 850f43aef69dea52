import { expect, test } from "bun:test";
import { findSecret, isSecretName, maskFields, maskSecrets } from "./secrets";
import { harmless } from "./terminal";

// Put together here, so that no scanner takes this file for a leak.
const BODY = "a1B2c3D4e5F6g7H8i9J0".repeat(2);

test.each([
  ["", `sk-ant-api03-${BODY}`],
  ["", `sk-${BODY}`],
  ["", `ghp_${BODY}`],
  ["", `github_pat_${BODY}`],
  ["", `AKIA${BODY.slice(0, 16).toUpperCase()}`],
  ["", `xoxb-${BODY}`],
  ["", `AIza${BODY.slice(0, 35)}`],
  ["", `sk_live_${BODY}`],
  ["", `npm_${BODY.slice(0, 36)}`],
  ["", `eyJ${BODY}.eyJ${BODY}.${BODY}`],
  ["", `-----BEGIN RSA ${"PRIVATE"} KEY-----\n${BODY}\n-----END RSA PRIVATE KEY-----`],
  ["Authorization: Bearer ", BODY],
  ["DB_PASSWORD=", "hunter2hunter2"],
  ["AWS_SECRET_ACCESS_KEY = ", BODY],
  ['"api_key": "', BODY],
])("%s%s is found and masked", (before, secret) => {
  const text = `first line\nuse ${before}${secret} here`;
  expect(findSecret(text)?.line).toBe(2);
  expect(maskSecrets(text)).toBe(`first line\nuse ${before}[secret] here`);
});

test.each([
  "TASK_DONE_ab12cd34ef56",
  "token: TASK_DONE_ab12cd34ef56",
  "commit 4be1c07d9f3a4be1c07d9f3a4be1c07d9f3a4be1",
  "session 2fa30ddb-a8f1-4c17-a9e7-ba06be53f27b",
  "API_KEY=$OPENAI_KEY_2 and token: <your token 1>",
  "const token = process.env.S3_TOKEN;",
  "password: required",
  "max_token=100000000",
  "the risk-assessment-for-the-2026-launch-plan",
  "sk-learn-is-not-a-key-but-a-long-name",
  "postgres://app:${PASSWORD}@db/app and http://localhost:8080/a@b",
])("%s is no secret", (text) => {
  expect(findSecret(text)).toBeNull();
  expect(maskSecrets(text)).toBe(text);
});

test("only the password of a URL is masked, at any depth of a record", () => {
  expect(maskFields({ rows: [{ url: "postgres://app:s3cr3t@db/app" }], n: 1 })).toEqual({
    rows: [{ url: "postgres://app:[secret]@db/app" }],
    n: 1,
  });
});

test("a key that a narrow screen wrapped is masked whole, and a marker under it is not", () => {
  const rows = `sk-ant-api03-${BODY}0`.match(/.{1,18}/g).map((row) => `  ${row}`);
  expect(maskSecrets([...rows, "  TASK_DONE_ab12"].join("\n"))).toBe("  [secret]\n  TASK_DONE_ab12");
});

test("variables are told by their names", () => {
  expect(["GH_TOKEN", "PGPASSWORD", "MOCK_KEY", "PATH", "KEYBOARD"].filter(isSecretName)).toEqual([
    "GH_TOKEN",
    "PGPASSWORD",
    "MOCK_KEY",
  ]);
});

test("an agent's words cannot drive the user's terminal", () => {
  expect(harmless("a\x1b]52;c;x\x07\x1b[2J\rb\n\x1b[31mc")).toBe("a\ufffd]52;c;x\ufffd\ufffd[2J\ufffdb\n\x1b[31mc");
});
