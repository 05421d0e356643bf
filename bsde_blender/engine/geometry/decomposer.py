"""The process that runs CoACD: a mesh comes in on standard input, and its pieces go out, both as .npz."""

import io
import os
import sys

import numpy as np

CONCAVITY = 0.05  # in CoACD's measure, for a mesh 2 long
DENSE = 20_000  # triangles; a denser mesh is remeshed first, which is quicker but swells it by about 1%


def main() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # CoACD prints to standard output
    os.environ["OMP_NUM_THREADS"] = "1"  # on more, the order of its pieces is left to chance
    import coacd

    vertices, triangles = np.load(io.BytesIO(sys.stdin.buffer.read())).values()
    coacd.set_log_level("error")
    pieces = coacd.run_coacd(
        coacd.Mesh(vertices, triangles),
        threshold=CONCAVITY,
        preprocess_mode="on" if len(triangles) > DENSE else "auto",
        preprocess_resolution=50,
        resolution=1000,
        mcts_nodes=10,
        mcts_iterations=40,
        mcts_max_depth=2,
    )
    packed = io.BytesIO()
    np.savez(packed, *(points for points, _ in pieces))
    with answer:
        answer.write(packed.getvalue())


if __name__ == "__main__":
    main()
