import validate from "asl-validator";
import { describe, expect, test } from "vitest";
import { deployment } from "./deployment.ts";

const { all, byArn } = deployment("production");

const lambdasOwnErrors = ["Service", "AWSLambda", "SdkClient", "TooManyRequests"].map((it) => `Lambda.${it}Exception`);

describe.each(all("StateMachine"))("$name", ({ definition: text, roleArn }) => {
  const definition = JSON.parse(text);
  const tasks = Object.entries(definition.States).filter(([, { Type }]) => Type === "Task");
  const calleeOf = ({ Resource, Parameters }) => Parameters?.FunctionName ?? Resource;

  test("it passes asl-validator", () => {
    const { isValid, errorsText } = validate(definition);
    expect(isValid, errorsText()).toBe(true);
  });

  test.each(tasks)("%s has a time-out, and retries Lambda's service and throttling errors", (_name, task) => {
    if (task.Resource.endsWith(".waitForTaskToken"))
      expect(task.TimeoutSeconds ?? task.TimeoutSecondsPath).toBeTruthy();
    else expect(task.TimeoutSeconds).toBeGreaterThan(byArn(task.Resource).timeout);
    for (const error of lambdasOwnErrors) {
      expect(task.Retry.find(({ ErrorEquals }) => ErrorEquals.includes(error))?.MaxAttempts, error).toBeGreaterThan(2);
    }
  });

  test("its role may call its own functions, and nothing else", () => {
    const Resource = [...new Set(tasks.map(([, task]) => calleeOf(task)))];
    expect(JSON.parse(byArn(roleArn).inlinePolicies[0].policy).Statement).toEqual([
      { Effect: "Allow", Action: ["lambda:InvokeFunction"], Resource },
    ]);
  });
});
