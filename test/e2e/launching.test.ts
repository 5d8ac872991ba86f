import { readdirSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ServiceError } from "#local/wire";
import { getObject } from "#services/objects";
import { Fleet } from "#test/support/fleet";
import { onDemand } from "#test/support/on-demand";

/** EC2 refuses the launches for which `codeOf` gives a code. */
const refusing = (codeOf) => ({
  intercept({ operation, input }, perform) {
    const code = operation === "RunInstances" && codeOf(input);
    return code ? Promise.reject(new ServiceError(code, "So says EC2.")) : perform();
  },
});
const choiceOf = ({ InstanceMarketOptions, InstanceType, NetworkInterface }) =>
  `${InstanceMarketOptions ? "spot" : "on-demand"} ${InstanceType} ${NetworkInterface[0].SubnetId}`;

/** Runs this in place of the user data of the first nodes. */
const failingToBoot = (nodes, code) => ({
  nodeLauncher: ["bash", "-c", `for n in $(seq ${nodes}); do mkdir ../$n 2>&- && { ${code}; }; done; exec bash "$0"`],
});

describe.concurrent("launching", { timeout: 600_000 }, () => {
  test("falls back across subnets, then types, then from spot, and the head is never spot", async (context) => {
    const fleet = new Fleet(
      context,
      refusing((input) => {
        const isHead = input.MaxCount === "1";
        return !isHead && choiceOf(input) !== "on-demand c7i.large subnet-y" && "InsufficientInstanceCapacity";
      }),
    );
    const choices = { instance_type: ["c7i.large", "c6i.large"], subnets: ["subnet-x", "subnet-y"], spot: "prefer" };
    expect((await fleet.run(onDemand({ count: 2, ...choices }))).state).toBe("succeeded");
    expect(fleet.inputsOf("RunInstances").map(choiceOf)).toEqual([
      "on-demand c7i.large subnet-x",
      "spot c7i.large subnet-x",
      "spot c7i.large subnet-y",
      "spot c6i.large subnet-x",
      "spot c6i.large subnet-y",
      "on-demand c7i.large subnet-x",
      "on-demand c7i.large subnet-y",
    ]);
    expect(fleet.instances()).toHaveLength(3);
  });

  test("asks for all or nothing, tagged, with the disk, EFA and placement group, and no key", async (context) => {
    const fleet = new Fleet(context);
    const { id } = await fleet.run(onDemand({ count: 2, efa: true, placement_group: true, disk: "250G" }));
    const [, workers] = fleet.inputsOf("RunInstances");
    expect(workers).toMatchObject({
      MinCount: "2",
      MaxCount: "2",
      ImageId: expect.stringMatching(/^resolve:ssm:\/aws\/service\//),
      InstanceInitiatedShutdownBehavior: "terminate",
      NetworkInterface: [{ InterfaceType: "efa" }],
      Placement: { GroupName: expect.stringContaining(id) },
      BlockDeviceMapping: [{ Ebs: { VolumeSize: "250", Encrypted: "true" } }],
    });
    expect(fleet.instances()[2].tags).toMatchObject({ "muster:stage": "local", "muster:run": id });
    expect(gunzipSync(Buffer.from(workers.UserData, "base64")).toString()).not.toContain("PRIVATE KEY");
  });

  test.for([
    ["InsufficientInstanceCapacity", "EC2 has no capacity for 2 × c7i.large. List more instance types", 2],
    ["VcpuLimitExceeded", "The account's EC2 quota does not allow 2 × c7i.large", 2],
    ["UnauthorizedOperation", "This stage is not allowed to launch 2 × c7i.large", 1],
  ])("%s for the workers is explained, and the head goes too", async ([code, message, tries], context) => {
    const fleet = new Fleet(
      context,
      refusing(({ MaxCount }) => MaxCount === "2" && code),
    );
    const { jobs } = await fleet.run(onDemand({ count: 2 }));
    expect(jobs.a).toMatchObject({ state: "failed", reason: "provision", message: expect.stringContaining(message) });
    expect(fleet.inputsOf("RunInstances")).toHaveLength(1 + tries);
    expect(fleet.instances().map(({ state }) => state)).toEqual(["terminated"]);
  });

  test("nothing is launched for a job that no node could hold, but is for a later one", async (context) => {
    const fleet = new Fleet(context);
    const huge = { run: "true", resources: { nodes: 2 } };
    const { jobs } = await fleet.run(onDemand({ count: 0 }, { huge, next: { run: "true", needs: ["huge"] } }));
    expect([jobs.huge.reason, jobs.next.state, fleet.instances()]).toEqual(["refused", "skipped", []]);
    const later = await fleet.run(
      onDemand({ count: 0 }, { huge, tidy: { run: "true", needs: ["huge"], when: "always" } }),
    );
    expect(later.jobs.tidy.state).toBe("succeeded");
  });

  test("a node that dies while it boots is replaced", async (context) => {
    const fleet = new Fleet(context, failingToBoot(1, "exit"));
    expect((await fleet.run(onDemand({ count: 0 }))).state).toBe("succeeded");
    expect(fleet.instances().map(({ state }) => state)).toEqual(["terminated", "terminated"]);
  });

  test("after four such nodes the run fails, and their boot log is kept", async (context) => {
    const fleet = new Fleet(context, failingToBoot(9, "echo Kernel panic; exit"));
    const { message } = (await fleet.run(onDemand({ count: 0 }))).jobs.a;
    expect(message).toMatch(/^Gave up after 4 launches\. The node c .* failed to start.*Kernel panic$/s);
    expect(`${await getObject(fleet.stack.stage, /runs\/\S+\.log/.exec(message)[0])}`).toBe("Kernel panic\n");
    expect([fleet.instances().length, fleet.alive().length]).toEqual([4, 0]);
  });

  test("a spot warning moves a worker's task elsewhere without spending its attempts", async (context) => {
    const fleet = new Fleet(context);
    const marks = fleet.scratch.home;
    const run = `touch ${marks}/$MUSTER_NODE; case $MUSTER_ATTEMPT in 1) sleep 600;; 2) exit 1;; esac`;
    const provision = { count: 1, spot: true, head_instance_type: "t3.small" };
    const id = await fleet.start(onDemand(provision, { a: { run, retry: 2 } }));
    await fleet.follow(id, () => readdirSync(marks).length > 0);
    const detail = { "instance-id": fleet.instances()[1].id, "instance-action": "terminate" };
    fleet.stack.emit({ source: "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", detail });
    expect((await fleet.follow(id)).jobs.a).toMatchObject({ state: "succeeded", attempts: 3 });
    expect(readdirSync(marks)).toEqual(["c-st-1", "c-st-2"]);
  });
});
