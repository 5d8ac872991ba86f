# Finds the primes up to a million on a cluster that exists only for this run. There are 78,498.
#   muster run examples/primes/workflow.yaml
#   muster run examples/primes/workflow.yaml --clusters examples/primes/slurm.yaml
name: primes

inputs:
  limit: { default: 1000000, type: integer, description: Find the primes up to this number }
  results: { default: ~/muster/primes, description: A folder on the cluster to publish to }

clusters:
  compute:
    # On the local stack these nodes are folders and processes. On AWS they are instances.
    provision: { count: 2, instance_type: c7i.large, max_lifetime: 1h }

jobs:
  split:
    run: seq 2 "$limit" > numbers && split -d -a 1 -n l/8 numbers part-
    resources: { time: 1m }

  # A number's smallest factor is a prime, and every prime is its own.
  factor:
    needs: [split]
    sweep: 8
    run: factor < "part-$MUSTER_TASK_INDEX" | cut -d ' ' -f 2 | sort -nu > "primes-$MUSTER_TASK_INDEX"
    resources: { time: 2m }

  merge:
    needs: [factor]
    run: |
      sort -mnu primes-? > primes.txt
      echo "$(wc -l < primes.txt) primes up to $limit; the largest is $(tail -n 1 primes.txt)" > summary.txt
    resources: { time: 1m }
    outputs: [primes.txt, summary.txt]
    publish:
      - path: "*.txt"
        to: ${{ inputs.results }}
