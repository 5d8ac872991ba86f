// Lambda's runtime, for a parent that sends `{ id, name, event }`: each bundle in the folder argv[2] handles its own.
process.on("message", async ({ id, name, event }) => {
  try {
    const { handler } = await import(`${process.argv[2]}/${name}/index.mjs`);
    const context = { functionName: name, awsRequestId: id, getRemainingTimeInMillis: () => 60_000 };
    process.send({ id, result: await handler(event, context) });
  } catch (error) {
    process.send({ id, error: { name: error.name, message: error.message, stack: error.stack } });
  }
});
process.on("disconnect", () => process.exit());
