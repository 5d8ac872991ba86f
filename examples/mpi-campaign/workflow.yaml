# A convergence study: build an MPI program once, run it at several resolutions, and compare the errors.
# Needs mpicc and its launcher, from the PATH or from the cluster's setup.
#   muster run workflow.yaml [-i nodes=2 -i ranks=64] [--clusters my-clusters.yaml]
name: mpi-campaign
inputs:
  nodes: 1
  ranks: 2
files: [integrate.c]

jobs:
  build:
    resources: { time: 5m }
    run: mpicc -O2 -o integrate integrate.c -lm
    outputs: [integrate]

  solve:
    needs: [build]
    sweep: { cells: [10, 100, 1000] }
    dir: cells-${{ sweep.cells }}
    mpi: true # every rank runs all of `run`
    resources:
      nodes: ${{ inputs.nodes }}
      ranks: ${{ inputs.ranks }}
      time: 10m
    retry: { attempts: 3, on: [timeout, node-failure], time: 1h }
    run: ../integrate "$cells" result.csv
    outputs: [result.csv]

  compare:
    needs: [solve]
    resources: { time: 5m }
    run: (echo cells,ranks,error && sort -n cells-*/result.csv) | tee convergence.csv
    outputs: [convergence.csv]
