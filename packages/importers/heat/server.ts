import type { Field } from "../field.ts";
import { imageOf, instanceTypeOf, setupFromUserData } from "../machines.ts";

/** An `OS::Nova::Server`, or a nested template that takes the same settings as its parameters. */
export function serverOf(resource: Field) {
  const type = resource.get("type");
  if (type.required() !== "OS::Nova::Server") {
    type.warn("is not read. Nodes have Open MPI, a job user and a host file; put anything more in provision.setup.");
  }
  const properties = resource.get("properties");
  const server = {
    name: properties.get("name").text(),
    type: instanceTypeOf(properties.get("flavor")),
    image: imageOf(properties.get("image", "image_id")),
    subnet: subnetOf(properties.get("net_id", "network", "subnet")),
    setup: setupFromUserData(properties.get("user_data")),
  };
  // The stack's own key pair and host list.
  properties.accept("public_key", "private_key", "servers", "user_data_format");
  properties.warnOfRest();
  return server;
}

function subnetOf(network: Field): string | undefined {
  if (typeof network.value === "string" && network.value.startsWith("subnet-")) return network.text();
  if (network.given)
    network.warn("is not an EC2 subnet, so the default is used. Set provision.subnets to change that.");
}
