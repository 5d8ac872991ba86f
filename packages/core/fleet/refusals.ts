/** EC2 will not launch what was asked, and asking again now would not help. The message is for the user. */
export class LaunchError extends Error {
  override name = "LaunchError";
}

const kinds = {
  capacity: {
    codes: [
      "InsufficientInstanceCapacity",
      "InsufficientCapacity",
      "InsufficientHostCapacity",
      "InsufficientReservedInstanceCapacity",
      "InsufficientFreeAddressesInSubnet",
      "ReservationCapacityExceeded",
      "SpotMaxPriceTooLow",
      "UnfulfillableCapacity",
      "Unsupported",
    ],
    explain: (what: string) => `EC2 has no capacity for ${what}. List more instance types or subnets, or try later.`,
  },
  quota: {
    codes: ["VcpuLimitExceeded", "InstanceLimitExceeded", "MaxSpotInstanceCountExceeded", "VolumeLimitExceeded"],
    explain: (what: string) => `The account's EC2 quota does not allow ${what}. Raise it in Service Quotas.`,
  },
  permission: {
    codes: ["UnauthorizedOperation", "OptInRequired", "PendingVerification", "Blocked", "SsmAccessDenied"],
    explain: (what: string) =>
      `This stage is not allowed to launch ${what}. Check its role and the account's policies.`,
  },
};

export interface Refusal {
  kind: keyof typeof kinds | "request";
  code: string;
  message: string;
}

/** A new placement group takes a moment to be known. */
const passing = ["InvalidPlacementGroup.Unknown"];

/** Undefined unless the error proves that nothing was launched. EC2's errors have a code and no class. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (!(error instanceof Error) || passing.includes(error.name)) return undefined;
  const { name: code, message } = error;
  const known = (["capacity", "quota", "permission"] as const).find((kind) => kinds[kind].codes.includes(code));
  if (known) return { kind: known, code, message };
  return /^(Invalid|Missing|Unsupported|SsmInvalid)/.test(code) ? { kind: "request", code, message } : undefined;
}

/** Whether another type, subnet or market may fare better. Quotas are kept by family and by market. */
export function allowsFallback({ kind }: Refusal): boolean {
  return kind === "capacity" || kind === "quota";
}

export function launchError({ kind, code, message }: Refusal, what: string): LaunchError {
  const advice = kind === "request" ? `EC2 refused the request for ${what}.` : kinds[kind].explain(what);
  return new LaunchError(`${advice} (${code}: ${message})`);
}
