#!/usr/bin/env python3
"""Times compiling a file that calls reduce, against Boost.Compute and Thrust."""

import argparse
import os
import runpy
import statistics
import subprocess
from pathlib import Path

ROUNDS = 3
TARGET = 5
OURS = """#include <acxxel/algorithms.h>
int sum(acxxel::Stream &S, const acxxel::DeviceMemory<int> &X) {
  return acxxel::reduce(S, X, 0).takeValue();
}"""
BOOST = """#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/container/vector.hpp>
int sum(boost::compute::command_queue &Q, const boost::compute::vector<int> &X) {
  int Sum = 0;
  boost::compute::reduce(X.begin(), X.end(), &Sum, Q);
  return Sum;
}"""
THRUST = """#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
int sum(thrust::device_ptr<int> X, int N) { return thrust::reduce(X, X + N, 0); }"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build directory")
    headers = parser.parse_args().build / "include"
    shared = Path(__file__).resolve().parent.parent / "scripts/bench-include"
    seconds = runpy.run_path(str(shared))["seconds"]
    flags = ["-std=c++17", "-O2", "-c", "-o", os.devnull, f"-I{headers}"]
    host = [os.environ.get("CXX", "c++"), *flags, "-xc++", "-"]
    for name, command, source in (
        ("Boost.Compute", host, BOOST),
        ("Thrust", ["nvcc", *flags, "-x", "cu", "-"], THRUST),
    ):
        row = f"algorithms/compile-reduce/{name}"
        try:
            rounds = [(seconds(host, OURS), seconds(command, source)) for _ in range(ROUNDS)]
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            print(f"{row}: skipped: {error}")
            continue
        ours, peer = (statistics.median(side) for side in zip(*rounds))
        verdict = "met" if peer / ours >= TARGET else "short"
        print(f"{row:52} {ours:7.2f}s {peer:7.2f}s {peer / ours:7.2f}x {TARGET:7.2f}x {verdict:>8}")


if __name__ == "__main__":
    main()
