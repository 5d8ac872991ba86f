# Data-parallel training, whose members start together and find each other through MASTER_ADDR and MASTER_PORT.
# train.py needs only Python 3. For PyTorch, give the role `resources: { gpus: 4 }` and start torchrun once a member:
#   torchrun --nnodes "$WORLD_SIZE" --node-rank "$RANK" --nproc-per-node gpu \
#     --master-addr "$MASTER_ADDR" --master-port "$MASTER_PORT" train.py
#
#   muster run workflow.yaml [-i trainers=4] [--clusters my-clusters.yaml]
name: training
inputs:
  trainers: 2
  epochs: 200
files: [train.py]

jobs:
  train:
    sweep: { rate: [0.01, 0.3] }
    dir: rate-${{ sweep.rate }}
    resources: { time: 30m }
    retry: { attempts: 5, on: [timeout, preempted, node-failure] } # goes on from model.json
    roles:
      trainer:
        count: ${{ inputs.trainers }}
        run: python3 ../train.py "$rate" "$epochs"
    outputs: [model.json]

  choose:
    needs: [train]
    resources: { time: 5m }
    run: |
      python3 - rate-*/model.json <<'PYTHON' | tee best.json
      import json, sys
      print(json.dumps(min((json.load(open(path)) for path in sys.argv[1:]), key=lambda model: model["loss"])))
      PYTHON
    outputs: [best.json]
