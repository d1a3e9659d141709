"""Times a 64 MiB all-reduce on two ranks: in process beside Paddle's Gloo, and under mpirun beside bare MPI."""

import os
import re
import socket
import statistics
import subprocess
import sys
import time

ELEMENTS = 16 << 20
ROUNDS = 25
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", "2"]


def medians(report: str) -> dict[str, float]:
    """Returns the milliseconds in a report, by name."""
    return {name: float(value) for value, name in re.findall(r"([\d.]+) (\w+)-ms", report)}


def pir(launcher: list[str], binary: str, benchmark: str) -> dict[str, float]:
    """Runs one of the benchmarks of native/mpi."""
    command = [*launcher, binary, "-test.run=^$", f"-test.bench={benchmark}", "-test.benchtime=1x"]
    return medians(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def free_endpoint() -> str:
    """Returns a port on loopback that nothing uses."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def gloo() -> float:
    """Starts this script twice, as Paddle's launcher would, and returns the median of rank 0."""
    endpoints = [free_endpoint(), free_endpoint()]
    shared = os.environ | {
        "PADDLE_DISTRI_BACKEND": "gloo",
        "PADDLE_MASTER": free_endpoint(),
        "PADDLE_TRAINERS_NUM": "2",
        "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    ranks = [
        subprocess.Popen(
            [sys.executable, __file__, "--gloo-rank"],
            env=shared | {"PADDLE_TRAINER_ID": str(rank), "PADDLE_CURRENT_ENDPOINT": endpoint},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for rank, endpoint in enumerate(endpoints)
    ]
    reports = [rank.communicate()[0] for rank in ranks]
    if any(rank.returncode for rank in ranks):
        sys.exit("".join(reports))
    return medians(reports[0])["gloo"]


def gloo_rank() -> None:
    """Is one of Paddle's ranks."""
    import paddle

    paddle.distributed.init_parallel_env()
    x = paddle.ones([ELEMENTS], "float32")
    times = []
    for _ in range(ROUNDS):
        paddle.distributed.barrier()
        started = time.perf_counter()
        paddle.distributed.all_reduce(x)
        times.append(1e3 * (time.perf_counter() - started))
    print(f"{statistics.median(times):.2f} gloo-ms")


def main(binary: str) -> None:
    """Prints the medians, with the sum kept in the session and with all of it fetched."""
    local, remote, theirs = pir([], binary, "InProcess"), pir(MPIRUN, binary, "UnderMPI"), gloo()
    print(f"Paddle's Gloo {theirs:.1f} ms, bare MPI_Allreduce {remote['bare']:.1f} ms")
    for way in ("kept", "fetched"):
        print(f"{way:<8} in process {local[way]:6.1f} ms, {theirs / local[way]:.2f} times Gloo's speed;", end=" ")
        print(f"under mpirun {remote[way]:6.1f} ms, {remote[way] / remote['bare']:.2f} of bare MPI's time")


if __name__ == "__main__":
    if sys.argv[1] == "--gloo-rank":
        gloo_rank()
    else:
        main(sys.argv[1])
