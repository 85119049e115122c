"""Each collective against NumPy's answer, for any kind of array and any number of ranks."""

import numpy as np

# The last needs several pieces on the host.
LENGTHS = [0, 1, 7, 700_001]
REDUCTIONS = {"sum": np.sum, "prod": np.prod, "min": np.min, "max": np.max}


def check_collectives(comm, wrap, unwrap, dtype, lengths=LENGTHS):
    """`wrap` makes an array of one of NumPy's, and `unwrap` reads it back."""
    rank, size, last = comm.rank, comm.size, comm.size - 1

    def values(of, count):
        return np.random.default_rng([of, count]).integers(1, 5, count).astype(dtype)

    def zeros(count):
        return wrap(np.zeros(count, dtype))

    def same(actual, expected):
        parts = actual if isinstance(actual, list) else [actual]
        np.testing.assert_array_equal(np.concatenate([unwrap(part) for part in parts]), expected)

    for n in lengths:
        own = np.stack([values(other, n) for other in range(size)])
        parts = np.stack([values(other, size * n).reshape(size, n) for other in range(size)])
        for op, reduce in REDUCTIONS.items():
            comm.all_reduce(data := wrap(own[rank].copy()), op)
            same(data, reduce(own, axis=0))
        comm.reduce(data := wrap(own[rank].copy()), last)
        same(data, own.sum(axis=0) if rank == last else own[rank])
        comm.broadcast(data := wrap(own[rank].copy()), last)
        same(data, own[last])
        for listed in (False, True):

            def side(rows, listed=listed):
                return [wrap(row.copy()) for row in rows] if listed else wrap(rows.flatten())

            comm.all_gather(data := side(0 * own), wrap(own[rank]))
            same(data, own.ravel())
            comm.reduce_scatter(data := zeros(n), side(parts[rank]), "max")
            same(data, parts[:, rank].max(axis=0))
            comm.all_to_all(data := side(0 * own), side(parts[rank]))
            same(data, parts[:, rank].ravel())
            comm.gather(wrap(own[rank]), data := side(0 * own), last)
            same(data, own.ravel() * (rank == last))
            comm.scatter(data := zeros(n), side(own) if rank == last else None, last)
            same(data, own[rank])

        # Rank i has i * n elements for each rank, so rank 0 has none.
        uneven = [values(other, other * n) for other in range(size)]
        comm.all_gather(data := [zeros(len(part)) for part in uneven], wrap(uneven[rank]))
        same(data, np.concatenate(uneven))
        comm.reduce_scatter(data := zeros(rank * n), [wrap(part) for part in uneven])
        same(data, size * uneven[rank])
        sizes = [len(part) for part in uneven]
        sent = wrap(np.tile(uneven[rank], size))
        comm.all_to_all_single(data := zeros(sum(sizes)), sent, sizes, [rank * n] * size)
        same(data, np.concatenate(uneven))

        if size > 1 and rank == 0:
            comm.send(wrap(own[0]), last)
        elif size > 1 and rank == last:
            comm.recv(data := zeros(n), 0)
            same(data, own[0])
        comm.barrier()
    return True


def check_objects(comm):
    rank, size, last = comm.rank, comm.size, comm.size - 1
    # One is long enough for several pieces.
    every = [{"rank": other, "text": "é" * 3_000_000 * (other == 1)} for other in range(size)]
    comm.all_gather_object(got := [None] * size, every[rank])
    assert got == every
    comm.broadcast_object_list(got := [every[rank], None], last)
    assert got == [every[last], None]
    comm.gather_object(every[rank], got := [None] * size, last)
    assert got == (every if rank == last else [None] * size)
    comm.scatter_object_list(got := [0], [None, *every[1:]] if rank == last else None, last)
    assert got == [every[rank] if rank > 0 else None]
    if size > 1 and rank == 0:
        comm.send_object_list(every, last)
    elif size > 1 and rank == last:
        comm.recv_object_list(got := [None] * size, 0)
        assert got == every
    return True
