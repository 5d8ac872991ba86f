import { Readable } from "node:stream";
import { z } from "zod";

/** An HTTP request as an SDK client hands it over, or as it came in on the socket. */
export interface WireRequest {
  method: string;
  path: string;
  query: Record<string, string | undefined>;
  headers: Record<string, string | undefined>;
  body?: string | Uint8Array | Readable;
}

export interface WireReply {
  status: number;
  headers?: Record<string, string>;
  body?: string | Readable;
}

/** What answers for one AWS service. Reading a request has no effect; `perform` has. */
export interface StandIn {
  read(request: WireRequest): { operation: string; input: unknown; perform(): Promise<WireReply> };
  refuse(error: ServiceError): WireReply;
}

/** An error as AWS would name it. A stand-in or an interceptor throws it, and the SDK client gets its wire form. */
export class ServiceError extends Error {
  readonly status: number;

  constructor(name: string, message: string, status = 400) {
    super(message);
    this.name = name;
    this.status = status;
  }
}

export type Operation = (input: unknown) => object | Promise<object>;

/** The schema states AWS's limits on the input. */
export function operation<Input extends z.ZodType>(
  schema: Input,
  work: (input: z.output<Input>) => object | Promise<object>,
): Operation {
  return (input) => {
    const checked = schema.safeParse(input, { jitless: true });
    if (!checked.success) throw new ServiceError("ValidationException", z.prettifyError(checked.error));
    return work(checked.data);
  };
}

export function bodyText({ body = "" }: WireRequest): string {
  if (body instanceof Readable) throw new ServiceError("SerializationException", "Only S3 takes a stream.");
  return typeof body === "string" ? body : new TextDecoder().decode(body);
}

function decodeRpc(request: WireRequest): { name: string; input: unknown } {
  return { name: request.headers["x-amz-target"]?.split(".").at(-1) ?? "", input: JSON.parse(bodyText(request)) };
}

/** A service that speaks one of AWS's JSON protocols. A REST one brings its own `decode`. */
export function jsonService(operations: Record<string, Operation>, decode = decodeRpc): StandIn {
  return {
    read(request) {
      const { name, input } = decode(request);
      const perform = async () => {
        const work = operations[name];
        if (!work) throw new ServiceError("UnknownOperationException", `The local stack does not answer ${name}.`);
        return { status: 200, body: JSON.stringify(await work(input)) };
      };
      return { operation: name, input, perform };
    },
    refuse: ({ name, message, status }) => ({ status, body: JSON.stringify({ __type: name, message }) }),
  };
}
