import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { application } from "#local/application";
import { arnOf } from "#local/lambda";
import { settings as local } from "#local/settings";
import { scratchPrefix } from "#services/objects";
import { scratch } from "#test/support/muster";
import { patternOf, table } from "#topology/index";
import { deployment } from "./deployment.ts";

const { topology, definitions } = application;
const { all, byArn, functionOf, settings } = deployment("production");
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

test("sst.config.ts and infra/ type-check against SST's and Pulumi's own types", () => {
  const { status, stdout } = spawnSync("npx", ["tsc", "--project", "infra"], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

describe("what is deployed is what the local stack serves", () => {
  test("functions", () => {
    expect(all("Function")).toHaveLength(Object.keys(topology.functions).length);
    for (const [name, { timeoutSeconds = 60, memoryMiB = 1024 }] of Object.entries(topology.functions)) {
      const { loggingConfig, environment, ...deployed } = functionOf(name);
      const size = { timeout: timeoutSeconds, memorySize: memoryMiB };
      expect(deployed).toMatchObject({ runtime: "nodejs24.x", architectures: ["arm64"], ...size });
      expect(all("LogGroup").find((group) => group.name === loggingConfig.logGroup).retentionInDays).toBe(30);
      expect(timeoutSeconds).toBeLessThanOrEqual(900);
      expect(JSON.stringify(environment.variables).length).toBeLessThan(4096);
    }
  });

  test("routes, each behind IAM and a throttle", () => {
    const deployed = all("Route").map(({ routeKey, target, authorizationType }) => {
      const integration = all("Integration").find(({ id }) => target === `integrations/${id}`);
      return [routeKey, integration.integrationUri, integration.payloadFormatVersion, authorizationType];
    });
    const served = topology.routes.map(({ route, function: name }) => {
      return [`${route.method} ${route.path}`, functionOf(name).arn, "2.0", "AWS_IAM"];
    });
    expect(sorted(deployed)).toEqual(sorted(served));
    expect(all("Stage")[0].defaultRouteSettings).toEqual({ throttlingRateLimit: 50, throttlingBurstLimit: 100 });
  });

  test("rules, each with a way to its target and to the dead letters", () => {
    const deployed = all("EventRule").map(({ name, eventPattern, arn: sourceArn }) => {
      const { arn, roleArn, deadLetterConfig } = all("EventTarget").find(({ rule }) => rule === name);
      expect(roleArn ?? all("Permission").find((it) => it.sourceArn === sourceArn)).toBeDefined();
      expect(deadLetterConfig.arn).toBe(all("Queue")[0].arn);
      expect(all("QueuePolicy")[0].policy).toContain(sourceArn);
      return [eventPattern, arn];
    });
    const served = topology.rules.map(({ target, ...rule }) => [
      patternOf(rule, settings),
      target.function ? functionOf(target.function).arn : settings.machinePrefix + target.machine,
    ]);
    expect(sorted(deployed)).toEqual(sorted(served));
    expect(JSON.stringify(deployed)).not.toContain("${");
  });

  test("the one-minute schedule", () => {
    expect(sorted(all("Schedule").map(({ scheduleExpression, target }) => [scheduleExpression, target.arn]))).toEqual(
      sorted(topology.everyMinute.map((name) => ["rate(1 minute)", functionOf(name).arn])),
    );
    expect(byArn(settings.schedules.target)).toBe(functionOf(local.schedules.target.split(":").at(-1)));
  });

  test("definitions", () => {
    const onAws = (_key, value) =>
      String(value).startsWith(arnOf("")) ? functionOf(value.slice(arnOf("").length)).arn : value;
    expect(Object.fromEntries(all("StateMachine").map(({ arn, definition }) => [arn, definition]))).toEqual(
      Object.fromEntries(
        Object.entries(definitions).map(([name, it]) => [settings.machinePrefix + name, JSON.stringify(it, onAws)]),
      ),
    );
  });

  test("the document and the table", () => {
    expect(JSON.parse(all("Document")[0].content).mainSteps[0].inputs.runCommand.join("\n")).toBe(application.document);
    const { attributes: nonKeyAttributes, ...index } = table.index;
    expect(all("Table")).toMatchObject([{ hashKey: table.hashKey, rangeKey: table.rangeKey, name: settings.table }]);
    expect(all("Table")[0].globalSecondaryIndexes).toMatchObject([{ ...index, nonKeyAttributes }]);
  });
});

describe("defaults", () => {
  test("the table and the bucket are private, recoverable, and kept on removal in production alone", () => {
    expect(all("Table")[0]).toMatchObject({ billingMode: "PAY_PER_REQUEST", pointInTimeRecovery: { enabled: true } });
    expect(all("BucketPublicAccessBlock")[0]).toMatchObject({ blockPublicPolicy: true, restrictPublicBuckets: true });
    expect(all("BucketServerSideEncryptionConfiguration")).toMatchObject([{ bucket: settings.bucket }]);
    const expiring = all("BucketLifecycleConfiguration")[0].rules.filter(({ expiration }) => expiration);
    expect(expiring).toMatchObject([{ filter: { prefix: scratchPrefix } }]);
    const kept = (stage) => ["Table", "Bucket", "BucketPolicy"].map((kind) => deployment(stage).all(kind)[0].retained);
    expect([...kept("production"), ...kept("lab")]).toEqual([true, true, true, false, false, false]);
  });

  test("nodes have a network that bills nothing while idle, and admit only each other", () => {
    expect(["NatGateway", "Eip", "VpcEndpoint", "Instance"].flatMap(all)).toEqual([]);
    expect(settings.fleet.subnets).toEqual(all("Subnet").flatMap((it) => (it.mapPublicIpOnLaunch ? it.id : [])));
    expect(all("SecurityGroup")[0].ingress).toEqual([{ protocol: "-1", fromPort: 0, toPort: 0, self: true }]);
    expect(all("LaunchTemplate")[0].metadataOptions.httpTokens).toBe("required");
    expect([settings.allowed, settings.defaultInstance]).toEqual([{ buckets: [], networks: [] }, undefined]);
  });

  test("alarms watch the tick, teardowns and the dead letters", () => {
    const sources = all("MetricAlarm").map(({ name, metricName, dimensions }) => [
      name,
      dimensions?.QueueName ??
        all("LogMetricFilter").filter((filter) => filter.metricTransformation.name === metricName).length,
    ]);
    expect(Object.fromEntries(sources)).toEqual({
      "muster-production-monitor-stalled": 1,
      "muster-production-teardown-failing": 3,
      "muster-production-dead-letters": all("Queue")[0].name,
    });
  });
});

describe("options", () => {
  test("they reach the functions, and the account's own subnets replace the network", () => {
    const lab = deployment("lab");
    expect(lab.settings).toMatchObject({
      fleet: { subnets: ["subnet-0a", "subnet-0b"], instanceProfiles: ["solver"] },
      allowed: { buckets: ["results"], networks: ["10.20.0.0/16"] },
    });
    expect([lab.all("Vpc"), lab.all("SecurityGroup")[0].vpcId]).toEqual([[], "vpc-0123"]);
    expect(lab.all("TopicSubscription")).toMatchObject([{ endpoint: "hpc@example.edu" }]);
  });

  test("a bad one stops the deployment, and is named", () => {
    const { folder } = scratch();
    const env = { HOME: folder, AWS_EC2_METADATA_DISABLED: "true", MUSTER_BUCKETS: "s3://results" };
    const { status, stderr } = spawnSync(process.execPath, ["test/deploy/sst/evaluate.js", "bad", folder], { env });
    expect(status).not.toBe(0);
    expect(stderr.toString()).toMatch(/without s3:\/\/\s+→ at MUSTER_BUCKETS/);
  });
});
