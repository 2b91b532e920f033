"""Check that work grows in step with the input, whatever the machine's speed."""

import time


def growth(work, piece, size=4000):
    """How much more CPU time `piece` repeated to 8 times `size` takes: about 8 if linear, 64 if quadratic."""

    def cost(length):
        text = piece * (length // len(piece))
        started = time.thread_time()
        work(text)
        return time.thread_time() - started

    cost(size)  # Compiles the patterns.
    # The floor keeps the noise in very small times from deciding.
    return min(cost(8 * size) for _ in range(2)) / max(cost(size), 0.001)
