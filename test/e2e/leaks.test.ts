import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { EC2Client, RunInstancesCommand, TerminateInstancesCommand } from "@aws-sdk/client-ec2";
import { describe, expect, test } from "vitest";
import { ServiceError } from "#local/wire";
import { xmlReply } from "#local/xml";
import { Fleet } from "#test/support/fleet";
import { isAlive, until } from "#test/support/muster";
import { onDemand } from "#test/support/on-demand";

const running = ({ jobs }) => jobs.a.state === "running";
const endless = { a: { run: "sleep 600" } };

describe.concurrent("no node outlives its run", { timeout: 600_000 }, () => {
  test("a teardown that is denied is shown with what still runs, notified, and tried until it succeeds", async (context) => {
    let denied = true;
    const fleet = new Fleet(context, {
      intercept: ({ operation }, perform) =>
        denied && operation === "TerminateInstances"
          ? Promise.reject(new ServiceError("UnauthorizedOperation", "You are not authorized."))
          : perform(),
    });
    const notices = [];
    const webhook = createServer(
      async (request, response) => notices.push((await json(request)).text) && response.end(),
    );
    await once(webhook.listen(0, "127.0.0.1"), "listening");
    context.onTestFinished(() => webhook.close().closeAllConnections());
    const id = await fleet.start({
      ...onDemand({ count: 0 }),
      notify: [`http://127.0.0.1:${webhook.address().port}/`],
    });
    const { state, clusters } = await fleet.follow(id, (view) => view.clusters.c.message && notices.length > 0);
    expect(state).toBe("running");
    expect(clusters.c.message).toContain(`not authorized. Perhaps still running: c (${fleet.instances()[0].id})`);
    expect(await fleet.nodes()).toMatchObject([{ state: "terminating" }]);
    denied = false;
    const ended = await fleet.follow(id);
    expect([ended.state, ended.clusters.c.message, fleet.alive()]).toEqual(["succeeded", undefined, []]);
    await until(() => notices.some((text) => text.includes("succeeded after")));
    expect(notices[0]).toContain("cannot terminate the nodes of c");
  });

  test("a launch that was never answered nor listed is ended by the sweeper once it shows", async (context) => {
    let listed = false;
    const fleet = new Fleet(context, {
      async intercept({ operation }, perform) {
        if (operation === "DescribeInstances" && !listed) return xmlReply("DescribeInstancesResponse", {});
        const reply = await perform();
        if (operation === "RunInstances") throw new ServiceError("UnauthorizedOperation", "No longer.");
        return reply;
      },
    });
    expect((await fleet.run(onDemand({ count: 0 }))).state).toBe("failed");
    expect(fleet.alive()).toHaveLength(1);
    listed = true;
    await fleet.stack.invoke("fleet/sweep", {});
    await until(() => fleet.alive().length === 0);
  });

  test("the sweeper spares a live run's nodes, another stage's, and instances that it did not launch", async (context) => {
    const fleet = new Fleet(context);
    await fleet.follow(await fleet.start(onDemand({ count: 0 }, endless)), running);
    const launch = (ClientToken, tags) => {
      const Tags = Object.entries(tags).map(([key, Value]) => ({ Key: `muster:${key}`, Value }));
      const command = new RunInstancesCommand({
        ...{ ClientToken, MinCount: 1, MaxCount: 1, InstanceType: "t3.small" },
        NetworkInterfaces: [{ SubnetId: "subnet-x" }],
        TagSpecifications: [{ Tags }],
        UserData: gzipSync("sleep 600").toString("base64"),
      });
      return fleet.stack.stage.client(EC2Client).send(command);
    };
    const owner = { run: "forgotten0", generation: "1", cluster: "c", launch: "1" };
    await launch("orphan", { stage: "local", ...owner });
    await launch("neighbour", { stage: "production", ...owner });
    await launch("login-node", { stage: "local", users: "me" });
    await fleet.stack.invoke("fleet/sweep", {});
    const ended = fleet.instances().filter(({ state }) => state !== "running");
    expect(ended.map(({ token }) => token)).toEqual(["orphan"]);
  });

  test("with the stack dead, a node powers itself off at its deadline", async (context) => {
    const fleet = new Fleet(context, {
      intercept: ({ operation }, perform) =>
        perform().finally(() => operation === "RunInstances" && fleet.stack.kill()),
    });
    await fleet.start(onDemand({ count: 0, max_lifetime: "3s" }, endless));
    const { id, pid, tags } = await until(() => fleet.instances()[0]);
    await until(() => !isAlive(pid));
    expect(Date.now()).toBeGreaterThan(Date.parse(tags["muster:deadline"]) - 1000);
    expect(fleet.scratch.exists("nodes", id)).toBe(false);
  });

  test("a lost head fails its jobs and takes the workers with it, even if EC2's event is lost", async (context) => {
    const fleet = new Fleet(context, { courier: ({ source }, deliver) => source === "aws.ec2" || deliver() });
    const id = await fleet.start(onDemand({ count: 1 }, endless));
    await fleet.follow(id, running);
    const terminate = new TerminateInstancesCommand({ InstanceIds: [fleet.instances()[0].id] });
    await fleet.stack.stage.client(EC2Client).send(terminate);
    expect((await fleet.follow(id)).jobs.a).toMatchObject({
      state: "failed",
      message: expect.stringContaining("The head was lost"),
    });
    expect(fleet.alive()).toEqual([]);
  });
});
