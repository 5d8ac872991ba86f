import { build } from "esbuild";
import { expect, test } from "vitest";
import { topology } from "./index.ts";
import { actionsOf } from "./permissions.ts";

const servicesByPackage = { "lib-dynamodb": "dynamodb", "client-sfn": "states", "client-eventbridge": "events" };

/** Where the SDK's name for a call is not IAM's. */
const actionsByCall = {
  "dynamodb:Get": "dynamodb:GetItem",
  "dynamodb:Put": "dynamodb:PutItem",
  "dynamodb:Update": "dynamodb:UpdateItem",
  "dynamodb:Delete": "dynamodb:DeleteItem",
  "dynamodb:BatchWrite": "dynamodb:BatchWriteItem",
  "s3:HeadObject": "s3:GetObject",
  "s3:ListObjectsV2": "s3:ListBucket",
  "s3:DeleteObjects": "s3:DeleteObject",
  "s3:CreateMultipartUpload": "s3:PutObject",
  "s3:ListParts": "s3:ListMultipartUploadParts",
  "s3:UploadPart": "s3:PutObject",
  "s3:CompleteMultipartUpload": "s3:PutObject",
};

const { outputFiles } = await build({
  entryPoints: Object.keys(topology.functions).map((name) => `functions/${name}.ts`),
  outdir: "/",
  outbase: "functions",
  bundle: true,
  write: false,
  format: "esm",
  platform: "node",
  loader: { ".sh": "empty" },
  plugins: [
    {
      name: "own-code-only",
      setup: ({ onResolve }) => onResolve({ filter: /^[@a-z]/ }, ({ kind }) => ({ external: kind !== "entry-point" })),
    },
  ],
});

/** The calls that are left in a function's code once all that it cannot reach is shaken out. */
function reachableActions(name) {
  const { text } = outputFiles.find(({ path }) => path === `/${name}.js`);
  const actions = [...text.matchAll(/import \{([^}]+)\} from "@aws-sdk\/([\w-]+)"/g)].flatMap(([, names, from]) =>
    [...names.matchAll(/(\w+)(?: as (\w+))?/g)].flatMap(([, imported, local = imported]) => {
      const [, command, pages] = /^(?:(\w+)Command|paginate(\w+))$/.exec(imported) ?? [];
      if (!(command ?? pages) || !new RegExp(`\\b${local}\\(`).test(text)) return [];
      const call = `${servicesByPackage[from] ?? from.replace("client-", "")}:${command ?? pages}`;
      return actionsByCall[call] ?? call;
    }),
  );
  return [...new Set(actions)].sort();
}

test.each(Object.entries(topology.functions))("%s may make the calls in its code, and no others", (name, { may }) => {
  const granted = new Set(actionsOf(may).map((action) => action.split(" ")[0]));
  expect([...granted].sort()).toEqual(reachableActions(name));
});
