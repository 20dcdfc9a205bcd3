"""A small transformer learning noise, which keeps the host busy launching. It takes turns, or tells when a
new kernel ended, as launches.cu does."""
import os
import sys
import threading
import time

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
batch, target = torch.randn(32, 128, 256).pin_memory(), torch.randn(32, 128, 256).cuda()


def train(count):
    for _ in range(count):
        with torch.cuda.nvtx.range("step"):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(batch.cuda(non_blocking=True)), target)
            loss.backward()
            optimizer.step()
    print(f"loss {loss.item():.4f}")


def latency():
    done = torch.cuda.Event()

    def tell():
        done.synchronize()
        print(f"ended 1 at {time.time():.4f}", file=sys.stderr)

    train(100)
    torch.cuda._sleep(1000)
    done.record()
    threading.Thread(target=tell).start()
    train(200)


# The first turn warms up. Doing that at once with the others would put their time slices into its kernels.
def take_turns(steps, turns, prefix):
    for turn in range(turns + 2):
        while not os.path.exists(f"{prefix}.{turn}.go"):
            time.sleep(0.005)
        start = time.perf_counter()
        if turn <= turns:
            train(steps)
        with open(f"{prefix}.{turn}.seconds", "w") as file:
            print(time.perf_counter() - start, file=file)


if sys.argv[1] == "latency":
    latency()
else:
    take_turns(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
