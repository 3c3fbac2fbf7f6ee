import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The property tests take longest, and the rest should run beside them and not before. */
class PropertiesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isProperty = ({ moduleId }: TestSpecification): number => Number(moduleId.includes("/property/"));
    return (await super.sort(files)).sort((a, b) => isProperty(b) - isProperty(a));
  }
}

/** These run on both stores, and on the embedded one take too long for `npm test`. */
const SLOW_ON_EMBEDDED = [
  "test/service/{audit,backlog,reconciler,panels,rollups,retention,drill}.test.ts",
  "test/services/incidents/lifecycle.test.ts",
  "test/services/faults/kill.test.ts",
];

// A table that names an s3:// path must not send a test looking for the credentials of the machine.
process.env.AWS_EC2_METADATA_DISABLED = "true";

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: PropertiesFirst },
    projects: [
      {
        test: {
          name: "embedded",
          include: ["test/**/*.test.ts"],
          exclude: ["test/services/**", "test/conformance/**", "test/install/**", ...SLOW_ON_EMBEDDED],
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
      {
        test: {
          name: "services-embedded",
          include: SLOW_ON_EMBEDDED,
          globalSetup: ["test/support/embedded-template.ts"],
          ...timeouts,
        },
      },
      {
        test: {
          name: "shared-copies",
          include: ["test/reconciler/verdicts.test.ts", "test/client/replay.test.ts"],
          setupFiles: ["test/support/on-shared-copies.ts"],
          ...timeouts,
        },
      },
      {
        test: {
          name: "engines",
          include: ["test/conformance/**/*.test.ts"],
          globalSetup: ["test/support/postgres-server.ts"],
          testTimeout: 120_000,
          hookTimeout: 360_000,
        },
      },
      {
        test: {
          name: "install",
          include: ["test/install/*.test.ts"],
          maxConcurrency: 2,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
