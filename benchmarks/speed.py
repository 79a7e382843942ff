"""The tables in docs/speed.md. OMP_NUM_THREADS sets the threads for the harness and its peers."""

import argparse
import warnings

from benchmarks import features, peers, real
from harness.core.threads import thread_count

PARTS = {
    part.__name__: part
    for part in (
        peers.kernels, peers.estimators, features.sweep, features.start_up, features.breadth,
        features.leaderboard, features.scale, features.long_dbscan, features.reading,
        real.choice, real.latent_classes,
    )
}  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}")
    warnings.simplefilter("ignore")
    print(
        "CPU seconds on one thread"
        if thread_count() == 1
        else f"Seconds on {thread_count()} threads"
    )
    for name in names:
        PARTS[name]()


if __name__ == "__main__":
    main()
