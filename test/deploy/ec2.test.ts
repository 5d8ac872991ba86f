import {
  CreateLaunchTemplateCommand,
  CreateSecurityGroupCommand,
  DescribeImagesCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { afterAll, expect, test } from "vitest";
import { settings } from "#local/settings";
import { describeTypes } from "#services/fleet/instance-types";
import { bootLog, listImpaired, listInstances, terminate } from "#services/fleet/instances";
import { launchInstances } from "#services/fleet/launch";
import { instanceTags } from "#services/instance-tags";
import { Stage } from "#services/stage";
import { deployment } from "./deployment.ts";
import { createStorage, startMoto } from "./moto.ts";

const moto = await startMoto();
afterAll(moto.stop);

/** A stage whose template, group and subnets are moto's. */
async function stageInMoto() {
  await createStorage(moto);
  const ec2 = new EC2Client(moto.config);
  const [{ metadataOptions }] = deployment("production").all("LaunchTemplate");
  const LaunchTemplateData = { MetadataOptions: { HttpTokens: metadataOptions.httpTokens } };
  const { LaunchTemplate } = await ec2.send(
    new CreateLaunchTemplateCommand({ LaunchTemplateName: "node", LaunchTemplateData }),
  );
  const { GroupId } = await ec2.send(new CreateSecurityGroupCommand({ GroupName: "nodes", Description: "nodes" }));
  const { Subnets } = await ec2.send(new DescribeSubnetsCommand({}));
  const { Images } = await ec2.send(new DescribeImagesCommand({ Owners: ["amazon"] }));
  const fleet = {
    launchTemplate: LaunchTemplate.LaunchTemplateId,
    securityGroup: GroupId,
    subnets: [Subnets[0].SubnetId],
  };
  return { stage: new Stage({ ...settings, fleet }, moto.config), image: Images[0].ImageId };
}

test("instances are sized, launched, found by their tags, read and terminated over the wire", async () => {
  const { stage, image } = await stageInMoto();
  const types = await describeTypes(stage, ["c7i.4xlarge", "g5g.xlarge"]);
  expect(types).toMatchObject({
    "c7i.4xlarge": { cpus: 16, memoryMiB: 32_768, gpus: 0, arm: false },
    "g5g.xlarge": { gpus: 1, arm: true },
  });

  const owner = { runId: "3f2a", generation: 1, cluster: "burst" };
  const deadline = Date.parse("2027-01-05T00:00:00Z");
  const { subnets } = stage.settings.fleet;
  const provision = { image, diskGiB: 50 };
  const order = { owner, deadline, subnets, types: [types["c7i.4xlarge"]], userData: "#!/bin/bash\n" };
  const [head] = await launchInstances(stage, { ...order, key: "1", count: 1, spot: false, provision });
  const workers = await launchInstances(stage, { ...order, key: "2", count: 2, spot: true, provision });
  expect(head).toMatchObject({ owner, deadline, launch: "1", subnet: subnets[0], type: "c7i.4xlarge", spot: false });
  expect(head.address).toMatch(/^\d+\.\d+\.\d+\.\d+$/);

  const ids = workers.map(({ id }) => id);
  expect(await listInstances(stage, { ...owner, launch: "2" })).toMatchObject(ids.map((id) => ({ id, spot: true })));
  expect(await listInstances(stage, { runId: "other" })).toEqual([]);
  expect(await instanceTags(stage, head.id)).toContainEqual({ Key: "muster:users", Value: "muster" });
  // moto ignores the filter on status, so this shows only that the reply is read.
  expect(await listImpaired(stage)).toContain(head.id);
  expect(await bootLog(stage, head.id)).toContain("Linux");

  await terminate(stage, [...ids, "i-0123456789abcdef0"]);
  expect((await listInstances(stage)).map(({ state }) => state)).toEqual(["running", "terminated", "terminated"]);
});
