import { defineConfig } from "vitest/config";

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "embedded",
          include: ["test/**/*.test.ts"],
          exclude: ["test/services/**"],
          globalSetup: ["test/support/embedded-template.ts"],
          ...timeouts,
        },
      },
      {
        test: {
          name: "services",
          include: ["test/services/**/*.test.ts", "test/store/**/*.test.ts", "test/service/**/*.test.ts"],
          globalSetup: ["test/support/postgres-server.ts"],
          ...timeouts,
        },
      },
    ],
  },
});
