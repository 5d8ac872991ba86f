import { logical, stackName } from "./names.ts";
import { options } from "./options.ts";

const tags = { Name: stackName };

/** Public subnets, since a NAT gateway bills while idle. Every zone has one, since HPC types are in few of them. */
async function ownNetwork() {
  const vpc = new aws.ec2.Vpc("Network", { cidrBlock: "10.84.0.0/16", enableDnsHostnames: true, tags });
  const gateway = new aws.ec2.InternetGateway("NetworkGateway", { vpcId: vpc.id, tags });
  const routes = [{ cidrBlock: "0.0.0.0/0", gatewayId: gateway.id }];
  const routeTable = new aws.ec2.RouteTable("NetworkRoutes", { vpcId: vpc.id, routes, tags });
  const zones = await aws.getAvailabilityZones({
    filters: [{ name: "opt-in-status", values: ["opt-in-not-required"] }],
  });
  const subnets = zones.names.toSorted().map((zone, number) => {
    const subnet = new aws.ec2.Subnet(logical(`subnet-${zone}`), {
      vpcId: vpc.id,
      availabilityZone: zone,
      cidrBlock: `10.84.${number * 16}.0/20`,
      mapPublicIpOnLaunch: true,
      tags,
    });
    new aws.ec2.RouteTableAssociation(logical(`routes-${zone}`), { subnetId: subnet.id, routeTableId: routeTable.id });
    return subnet.id;
  });
  return { vpcId: vpc.id, subnets };
}

async function accountsNetwork(subnets: string[]) {
  const found = await Promise.all(subnets.map((id) => aws.ec2.getSubnet({ id })));
  const [vpcId, ...others] = new Set(found.map(({ vpcId }) => vpcId));
  if (!vpcId || others.length > 0) throw new Error("MUSTER_SUBNETS must all be in one VPC.");
  return { vpcId, subnets };
}

export const { vpcId, subnets } = await (options.MUSTER_SUBNETS.length > 0
  ? accountsNetwork(options.MUSTER_SUBNETS)
  : ownNetwork());

const everything = { protocol: "-1", fromPort: 0, toPort: 0 };

/** EFA needs the group to name itself in both directions. */
export const securityGroup = new aws.ec2.SecurityGroup("Nodes", {
  description: "Muster nodes: open to each other and to nobody else",
  vpcId,
  ingress: [{ ...everything, self: true }],
  egress: [{ ...everything, self: true, cidrBlocks: ["0.0.0.0/0"] }],
  tags,
});
