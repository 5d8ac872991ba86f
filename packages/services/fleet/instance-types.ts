import {
  type _InstanceType,
  DescribeImagesCommand,
  DescribeInstanceTypesCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import type { Size } from "#core/allocator";
import { LaunchError, launchError, refusalOf } from "#core/fleet/refusals";
import type { Provision } from "#core/plan";
import type { Stage } from "../stage.ts";

export interface InstanceType extends Size {
  name: _InstanceType;
  arm: boolean;
}

/** By name. EC2 refuses the whole call if it does not know one of them. */
export async function describeTypes(stage: Stage, names: string[]): Promise<Record<string, InstanceType>> {
  const request = { InstanceTypes: [...new Set(names)] as _InstanceType[] };
  const { InstanceTypes = [] } = await stage
    .client(EC2Client)
    .send(new DescribeInstanceTypesCommand(request))
    .catch((error) => {
      const refusal = refusalOf(error);
      throw refusal ? launchError(refusal, request.InstanceTypes.join(" or ")) : error;
    });
  const types = InstanceTypes.flatMap(({ InstanceType: name, VCpuInfo, MemoryInfo, GpuInfo, ProcessorInfo }) => {
    if (!name) return [];
    return {
      name,
      cpus: VCpuInfo?.DefaultVCpus ?? 0,
      memoryMiB: MemoryInfo?.SizeInMiB ?? 0,
      gpus: (GpuInfo?.Gpus ?? []).reduce((sum, { Count = 0 }) => sum + Count, 0),
      arm: ProcessorInfo?.SupportedArchitectures?.includes("arm64") ?? false,
    };
  });
  return Object.fromEntries(types.map((type) => [type.name, type]));
}

/** Ubuntu 24.04, which has Slurm and Open MPI as packages. For GPUs and EFA, AWS's build of it with their drivers. */
function defaultImage({ efa }: Provision, { arm, gpus }: InstanceType): string {
  const path =
    efa || gpus > 0
      ? `deeplearning/ami/${arm ? "arm64" : "x86_64"}/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest`
      : `canonical/ubuntu/server/24.04/stable/current/${arm ? "arm64" : "amd64"}/hvm/ebs-gp3`;
  return `resolve:ssm:/aws/service/${path}/ami-id`;
}

function rootDisk(DeviceName: string | undefined, VolumeSize: number | undefined) {
  return [{ DeviceName, Ebs: { VolumeSize, VolumeType: "gp3" as const, Encrypted: true, DeleteOnTermination: true } }];
}

/** The image and root disk of a launch. A user's image keeps its own size unless `disk` is set. */
export async function imageFor(stage: Stage, provision: Provision, type: InstanceType) {
  const { image, diskGiB } = provision;
  if (!image)
    return { ImageId: defaultImage(provision, type), BlockDeviceMappings: rootDisk("/dev/sda1", diskGiB ?? 100) };
  const { Images: [found] = [] } = await stage.client(EC2Client).send(new DescribeImagesCommand({ ImageIds: [image] }));
  if (!found) throw new LaunchError(`The image ${image} does not exist in this region, or is not shared with it.`);
  return { ImageId: image, BlockDeviceMappings: rootDisk(found.RootDeviceName, diskGiB) };
}
