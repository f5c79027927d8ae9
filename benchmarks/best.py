"""`best` beside `leaderboard`, on the home that KERNELHOUSE_HOME names. Run `python -m benchmarks.best`."""

from statistics import median

from .measuring import KERNELHOUSE, measure

ROUNDS = 7
COMMANDS = (
    "leaderboard L1/004",
    "best rmsnorm --axis hidden_size=4096 --dtype bf16 --gpu B200",
    "best --model Llama-3.1-8B",
    "best gemm",
)


def main() -> None:
    rounds = [
        [measure([KERNELHOUSE, *command.split()], {}).cpu_seconds for command in COMMANDS]
        for _ in range(ROUNDS)
    ]
    medians = [median(seconds) for seconds in zip(*rounds, strict=True)]
    for command, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{seconds:.2f} CPU-seconds, {seconds / medians[0]:.2f} times the first: {command}")


if __name__ == "__main__":
    main()
