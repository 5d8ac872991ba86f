import "./promises.ts";
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { StateMachine } from "asl-types";
import { logger } from "#functions/handler";
import { Stage } from "#services/stage";
import type { Area, FunctionName, Rule } from "#topology/types";
import { type BusEvent, type Courier, createBus, createEventBridge } from "./bus.ts";
import { clientConfig, type Interceptor, type Network } from "./clients.ts";
import type { Counters } from "./control.ts";
import { createDynamoDb } from "./dynamodb/dynamodb.ts";
import type { Level } from "./dynamodb/store.ts";
import { createEc2 } from "./ec2/ec2.ts";
import { forgetEnvironment, parameterOperations } from "./environments.ts";
import { createGateway } from "./gateway.ts";
import { createLambda, type Handler } from "./lambda.ts";
import { type Runner, runInBash } from "./runner.ts";
import { Bucket } from "./s3/bucket.ts";
import { createS3 } from "./s3/s3.ts";
import { createScheduler } from "./scheduler.ts";
import { settings, thisMachine } from "./settings.ts";
import { Instances } from "./ssm/agent.ts";
import { runCommandOperations } from "./ssm/ssm.ts";
import { createStepFunctions } from "./step-functions/step-functions.ts";
import { jsonService } from "./wire.ts";

/** What a stack serves. */
export interface Application {
  topology: Required<Area>;
  definitions: Record<string, StateMachine>;
  /** The script of the SSM document. */
  document: string;
  load(name: FunctionName): Promise<Handler>;
}

export interface StackOptions {
  /** For the bucket, the saved environments and the local nodes. */
  home: string;
  /** The table's storage. A stack made on the same home and storage as a killed one is its restart. */
  level: Level;
  /** Where commands send signed URLs. The stack itself does not listen. */
  socketPath?: string;
  /** Default: true. A tick picks up what an earlier stack left. */
  ticksAtOnce?: boolean;
  intercept?: Interceptor;
  courier?: Courier;
  runner?: Runner;
  /** What a local node's process is started under, such as `unshare`. */
  nodeLauncher?: string[];
  /** The machines behind EC2, where they are not to be processes on this one. */
  nodes?: Parameters<typeof createEc2>[1];
}

export type Stack = ReturnType<typeof createStack>;

/** Every stand-in, wired as the topology says. It keeps time by the global timers, so a fake clock drives it. */
export function createStack({ topology, definitions, document, load }: Application, options: StackOptions) {
  const { home, level, socketPath = "", runner = runInBash } = options;
  const { intercept = (_call, perform) => perform(), courier = (_event, deliver) => deliver() } = options;
  const life = new AbortController();
  const { signal } = life;
  setMaxListeners(0, signal);
  const counters: Counters = { transitions: 0, commands: 0, tableWrites: 0, tableReads: 0 };
  const instances = new Instances().set(thisMachine, { id: thisMachine, cwd: "/", env: {} });

  const invoke = createLambda({
    functions: topology.functions,
    load,
    clientConfig: (caller, sandbox) => clientConfig(network, caller, sandbox),
    signal,
  });
  const invokeAndForget = (name: FunctionName, event: object) =>
    invoke(name, event).catch((error) => logger.error("Invocation failed", { function: name, error }));

  /** The functions that are handling an event or a schedule's turn. */
  const handling = new Set<Promise<unknown>>();
  function deliver(name: FunctionName, event: object) {
    const call = invokeAndForget(name, event).finally(() => handling.delete(call));
    handling.add(call);
  }

  function send({ target }: Rule, event: BusEvent) {
    if (signal.aborted) return;
    if ("function" in target) deliver(target.function, event);
    else states.start(settings.machinePrefix + target.machine, randomUUID(), JSON.stringify(event));
  }

  const publish = createBus(topology.rules, courier, send);
  function emit(event: BusEvent) {
    if (signal.aborted) return;
    publish(event);
    forgetEnvironment(home, stage, event, [...handling]).catch(network.onFailure);
  }

  const states = createStepFunctions({ definitions, invoke, emit, counters, signal });
  const runCommand = runCommandOperations({ document, instances, runner, socketPath, emit, counters, signal });
  const fleet = { folder: join(home, "nodes"), instances, emit, signal, launcher: options.nodeLauncher };
  const ec2 = createEc2(fleet, options.nodes);
  const bucket = new Bucket(join(home, "bucket"));
  const scheduler = createScheduler(join(home, "schedules"), deliver, signal);
  const network: Network = {
    standIns: {
      dynamodb: createDynamoDb(level, counters),
      states: states.standIn,
      ssm: jsonService({ ...runCommand, ...parameterOperations(home) }),
      s3: createS3(bucket),
      ec2: ec2.standIn,
      events: createEventBridge(emit),
      scheduler: scheduler.standIn,
    },
    intercept: (call, perform) => intercept(call, () => (signal.aborted ? new Promise(() => {}) : perform())),
    onFailure(error) {
      network.lastFailure = error;
      logger.error("A stand-in failed", { error });
    },
  };

  const stage = new Stage(settings, clientConfig(network, "stack", signal));

  const scheduled = { source: "aws.scheduler", "detail-type": "Scheduled Event", detail: {} };
  const tick = () => Promise.all(topology.everyMinute.map((name) => invokeAndForget(name, scheduled)));
  const ticker = setInterval(tick, 60_000);
  if (options.ticksAtOnce ?? true) tick();
  scheduler.ring();

  return {
    counters,
    instances,
    bucket,
    network,
    /** SDK clients for whoever hosts the stack. */
    stage,
    request: createGateway(topology.routes, invoke),
    invoke,
    emit,
    tick,
    /** The ARNs of the executions that are running. */
    executions: states.running,
    hasNodes: ec2.busy,
    /** Whether a schedule waits for its turn, or an event is being handled. */
    hasEvents: () => scheduler.hasTimers() || handling.size > 0,
    /** As `kill -9` would: commands lose their pipes and go on, and no handler or timer has any further effect. */
    kill() {
      clearInterval(ticker);
      life.abort();
    },
  };
}
