import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const scriptsAsText = {
  name: "scripts-as-text",
  load: (id) => (id.endsWith(".sh") ? `export default ${JSON.stringify(readFileSync(id, "utf8"))}` : null),
};

const suite = (name, test) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 120_000, hookTimeout: 120_000, ...test },
});

export default defineConfig({
  plugins: [scriptsAsText],
  test: {
    env: { AWS_EC2_METADATA_DISABLED: "true", AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    maxWorkers: 2,
    projects: [
      suite("unit", {
        include: ["{packages,statemachines}/**/*.test.ts"],
        testTimeout: 30_000,
        env: { MUSTER_TRACE: "" },
      }),
      suite("e2e"),
      suite("cluster", { testTimeout: 600_000 }),
      suite("deploy", { testTimeout: 600_000, hookTimeout: 600_000, globalSetup: "test/deploy/setup.ts" }),
      suite("faults", { testTimeout: 600_000 }),
      suite("web"),
      suite("bench", { include: ["test/bench/*.bench.ts"], testTimeout: 3_600_000, hookTimeout: 600_000 }),
      suite("package", { testTimeout: 600_000 }),
    ],
  },
});
