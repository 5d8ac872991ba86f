const upTo = (count) => [...Array(count).keys()];

/** Each shape is one piece of work, spelled for every tool. All leave the numbers below `size` in `result`. */
export function chain(size) {
  const file = (n) => (n === size - 1 ? "result" : `c${n}`);
  const command = (n) => (n === 0 ? `echo 0 > ${file(n)}` : `(cat ${file(n - 1)}; echo ${n}) > ${file(n)}`);
  const rule = (n) =>
    `rule step${n}:\n  input: ${n ? `"${file(n - 1)}"` : "[]"}\n  output: "${file(n)}"\n  shell: "${command(n)}"\n`;
  const job = (n) => [`step${n}`, { needs: n ? [`step${n - 1}`] : [], run: command(n) }];
  const script = upTo(size).map((n) => `sh -c '${command(n)}'\n`);
  const queued = upTo(size).map((n) => `id=$(submit ${n ? "-d afterok:$id" : ""} --wrap '${command(n)}')\n`);
  return {
    size,
    stages: upTo(size).map((n) => [command(n)]),
    jobs: Object.fromEntries(upTo(size).map(job)),
    snakefile: upTo(size).map(rule).reverse().join(""),
    script: script.join(""),
    queued: queued.join(""),
  };
}

export function sweep(size) {
  const leaf = (n) => `echo ${n} > f${n}`;
  const join = "cat f[0-9]* > result";
  return {
    size,
    stages: [upTo(size).map(leaf), [join]],
    jobs: { leaf: { sweep: size, run: leaf("$MUSTER_TASK_INDEX") }, join: { needs: ["leaf"], run: join } },
    snakefile: `rule join:\n  input: expand("f{n}", n=range(${size}))\n  output: "result"\n  shell: "${join}"
rule leaf:\n  output: "f{n}"\n  shell: "${leaf("{wildcards.n}")}"\n`,
    script: `seq 0 ${size - 1} | xargs -P2 -I@ sh -c '${leaf("@")}'\n${join}\n`,
    queued: `id=$(submit -a 0-${size - 1} --wrap '${leaf("$SLURM_ARRAY_TASK_ID")}')
submit -d afterok:$id --wrap '${join}'\n`,
  };
}

export function isComplete({ size }, text) {
  const numbers = text.trim().split("\n").map(Number);
  return numbers.sort((a, b) => a - b).join() === upTo(size).join();
}
