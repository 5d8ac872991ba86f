"""train.py RATE EPOCHS: fits y = 3x + 2. Each rank holds a share of the data, and rank 0 averages the gradients."""

import json
import os
import random
import socket
import sys
import time

rate, epochs = float(sys.argv[1]), int(sys.argv[2])
rank, world = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
master = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])


def connect():
    """Rank 0 gets a stream to each other rank, and each of those one to rank 0."""
    if rank == 0:
        with socket.socket() as server:
            server.bind(master)
            server.listen(world)
            return [server.accept()[0].makefile("rw") for _ in range(world - 1)]
    while True:
        try:
            return [socket.create_connection(master).makefile("rw")]
        except ConnectionRefusedError:
            time.sleep(0.1)


def average(values):
    if rank > 0:
        print(json.dumps(values), file=peers[0], flush=True)
        return json.loads(peers[0].readline())
    means = [sum(column) / world for column in zip(values, *(json.loads(peer.readline()) for peer in peers))]
    for peer in peers:
        print(json.dumps(means), file=peer, flush=True)
    return means


model = {"rate": rate, "trainers": world, "epoch": 0, "slope": 0.0, "offset": 0.0}
if os.path.exists("model.json"):
    with open("model.json") as checkpoint:
        model = json.load(checkpoint)

random.seed(rank)
share = [random.uniform(-1, 1) for _ in range(100)]
peers = connect()

while model["epoch"] < epochs:
    errors = [(x, model["slope"] * x + model["offset"] - (3 * x + 2)) for x in share]
    terms = [(error * x, error, error**2) for x, error in errors]
    slope, offset, model["loss"] = average([sum(column) / len(share) for column in zip(*terms)])
    model["slope"] -= rate * slope
    model["offset"] -= rate * offset
    model["epoch"] += 1
    if rank == 0:
        with open("model.json.new", "w") as checkpoint:
            json.dump(model, checkpoint)
        os.replace("model.json.new", "model.json")
