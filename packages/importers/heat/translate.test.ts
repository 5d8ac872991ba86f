import { expect, test } from "vitest";
import { InputError } from "#core/errors";
import { heatTemplate, imported } from "#test/support/importing";

const given = { label: "ring", picture: "debian" };
const heat = (inputs, text = heatTemplate) => imported(text, { inputs });

test("the workers and their master become a provisioned cluster, with a rank on each node", () => {
  const { clusters, jobs, warnings } = heat({ ...given, workers: "3", size: "m1.xlarge" });
  expect(clusters).toEqual({ ring: { scheduler: "shell", provision: { count: 3, instance_type: "c6i.2xlarge" } } });
  expect(jobs.hello).toMatchObject({ mpi: true, resources: { nodes: 4, ranks_per_node: 1 } });
  for (const part of [
    '"debian" is not an AMI',
    "ring-st-N in place of ring-%index%",
    "outputs.address",
    "resources.keys",
  ]) {
    expect(warnings).toContain(part);
  }
});

test("an environment file gives parameters, and an AMI is kept", () => {
  const { provision } = heat({ parameters: { ...given, picture: "ami-0123" } }).clusters.ring;
  expect(provision).toEqual({ count: 2, instance_type: "c6i.large", image: "ami-0123" });
});

test("a flavor of unknown size gets the default type and a warning", () => {
  const { clusters, warnings } = heat({ ...given, size: "gpu.huge" });
  expect([clusters.ring.provision, warnings]).toEqual([{ count: 2 }, expect.stringContaining('"gpu.huge" is unknown')]);
});

test("broken constraints and missing parameters are all named at once", () => {
  expect(() => heat({ workers: 9, size: "m1.tiny", label: "Ring" })).toThrow(
    new InputError(
      [
        'app.yaml:4:3  parameters.workers: "9" is above the maximum of 8.',
        'app.yaml:8:3  parameters.size: "m1.tiny" is not one of m1.small, m1.xlarge, gpu.huge.',
        'app.yaml:12:3  parameters.label: "Ring" does not match [a-z]+.',
        'app.yaml:15:3  The input "picture" has no value. Give it with -i picture=VALUE or --inputs FILE.',
      ].join("\n"),
    ),
  );
});

test("a group of plain servers is a cluster too, and their boot script its setup", () => {
  const text = `heat_template_version: rocky
resources:
  all:
    type: OS::Heat::ResourceGroup
    properties:
      count: 4
      resource_def:
        type: OS::Nova::Server
        properties: { name: "mpi-%index%", flavor: c7i.large, user_data: { get_file: boot.sh } }`;
  const { clusters } = imported(text, { files: { "boot.sh": "#!/bin/bash\necho up\n" } });
  expect(clusters.mpi.provision).toEqual({ count: 3, instance_type: "c7i.large", setup: "echo up\n" });
});

test("a template that is no MPI cluster is refused", () => {
  const text = "heat_template_version: rocky\nresources:\n  disk: { type: OS::Cinder::Volume }";
  expect(() => heat({}, text)).toThrow(
    /^.*has an OS::Heat::ResourceGroup.*\n.*OS::Cinder::Volume has no equivalent.*$/,
  );
});
