import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { freePort, Lab, until } from "./lab.ts";

const credentials = { accessKeyId: "dummy-user", secretAccessKey: "dummy-password" };
const region = "eu-west-3";

/** A real S3 server on loopback, with one bucket. `clientEnv` leaves out its region, which Muster must find. */
export async function startMinio(Bucket) {
  const lab = new Lab();
  const [port, consolePort] = [await freePort(), await freePort()];
  const endpoint = `http://127.0.0.1:${port}`;
  const client = new S3Client({ endpoint, region, credentials, forcePathStyle: true });
  Object.assign(lab.env, {
    HOME: lab.folder,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_SITE_REGION: region,
    MINIO_BROWSER: "off",
    MINIO_UPDATE: "off",
  });
  await lab.started(async () => {
    const addresses = ["--address", `127.0.0.1:${port}`, "--console-address", `127.0.0.1:${consolePort}`];
    await lab.up("minio", ["minio", "server", "--quiet", ...addresses, lab.path("data")], port);
    await until(() => client.send(new CreateBucketCommand({ Bucket })).catch(({ name }) => name.includes("Already")));
  });
  const keys = { AWS_ACCESS_KEY_ID: credentials.accessKeyId, AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey };
  return Object.assign(lab, { client, port, clientEnv: { ...keys, AWS_ENDPOINT_URL: endpoint } });
}
