"""The time of one round of the engine from Python, beside optax, NumPy and a bare update.

All run on one core and are timed in CPU time, by turns. None stores its decisions.
"""

import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import bregman
from measure import best_by_turns, print_table, run_program

Array = NDArray[np.float64]
Timer = Callable[[], float]
NUMBERS = 20_000_000  # of gradient in a run: more than any cache holds
PEER_SECONDS = 0.5  # a slow peer gets only as many rounds as take about this long


def numpy_ball(w: Array, push: Array) -> Array:
    w = w - push
    return w / max(1.0, math.sqrt(w @ w))


def numpy_simplex(w: Array, push: Array) -> Array:
    w = w - push
    levels = (np.cumsum(np.sort(w)[::-1]) - 1) / np.arange(1, len(w) + 1)
    return np.maximum(w - levels.max(), 0)  # type: ignore[no-any-return]


def numpy_weights(w: Array, push: Array) -> Array:
    tilted: Array = w * np.exp(-push)
    return tilted / float(tilted.sum())


def jax_weights(w: Any, push: Any) -> Any:
    """The multiplicative form, which is faster in JAX than a softmax of summed losses."""
    w = w * jnp.exp(-push)
    return w / w.sum()


def jax_ball(w: Any, push: Any) -> Any:
    return optax.projections.projection_l2_ball(w - push)


def jax_simplex(w: Any, push: Any) -> Any:
    return optax.projections.projection_simplex(w - push)


@dataclass(frozen=True)
class Learner:
    name: str
    options: dict[str, str]
    in_jax: Callable[[Any, Any], Any]
    in_numpy: Callable[[Array, Array], Array]
    drift: float = 0.0  # the gradients' mean

    def start(self, dim: int) -> Array:
        return np.full(dim, 0.0 if "ball" in self.name else 1 / dim)


LEARNERS = [
    Learner("ball", {"set": "ball:1"}, jax_ball, numpy_ball),
    Learner("ball, always projecting", {"set": "ball:1"}, jax_ball, numpy_ball, drift=2),
    Learner(
        "exponential weights", {"set": "simplex", "map": "entropy"}, jax_weights, numpy_weights
    ),
    Learner("simplex", {"set": "simplex", "map": "euclidean"}, jax_simplex, numpy_simplex),
]


def in_jax(learner: Learner, gradients: Array) -> Callable[[], Any]:
    """A compiled run, with its input already in place."""

    def play(w: Any, inputs: Any) -> tuple[Any, None]:
        step, gradient = inputs
        return learner.in_jax(w, step * gradient), None

    steps = 2 / np.sqrt(np.arange(1, len(gradients) + 1))
    inputs = jax.device_put((learner.start(gradients.shape[1]), (steps, gradients)))
    run = jax.jit(lambda w, rows: jax.lax.scan(play, w, rows)[0]).lower(*inputs).compile()
    return lambda: run(*inputs).block_until_ready()


def in_numpy(learner: Learner, gradients: Array) -> Callable[[], Array]:
    def run() -> Array:
        w = learner.start(gradients.shape[1])
        for t, gradient in enumerate(gradients, 1):
            w = learner.in_numpy(w, 2 / math.sqrt(t) * gradient)
        return w

    return run


def in_bregman(learner: Learner, gradients: Array, **more: str) -> Callable[[], Array]:
    """A whole run, from a new learner to its certificate."""

    def run() -> Array:
        options: dict[str, Any] = {"step": "sqrt:2", **learner.options, **more}
        descent = bregman.MirrorDescent(gradients.shape[1], **options)
        certificate = descent.run(gradients, decisions=False).certificate
        assert certificate.regret <= certificate.bound
        return descent.decision

    return run


def in_c(gradients: Array, *options: str) -> float:
    """The time of a round or, without options, of the floor's."""
    output = run_program("engine_rounds", *gradients.shape, *options, stdin=gradients.tobytes())
    return output[0] / len(gradients)


def cpu_time(work: Callable[[], object], rounds: int) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) / rounds


def timer(prepare: Callable[[Learner, Array], Any], learner: Learner, z: Array) -> Timer:
    trial = z[: max(2, len(z) // 200)]
    estimate = min(cpu_time(prepare(learner, trial), len(trial)) for _ in range(2))
    z = z[: max(len(trial), int(PEER_SECONDS / estimate))]
    return partial(cpu_time, prepare(learner, z), len(z))


def rows() -> Iterator[list[str]]:
    for learner in LEARNERS:
        for dim in 10, 1_000, 100_000:
            z = np.random.default_rng(0).normal(learner.drift, 1, (NUMBERS // dim, dim))
            # All do the same work. Under entropy only the plain update is the peers'.
            end = in_bregman(learner, z[:10], update="active-plain")()
            for peer in in_jax, in_numpy:
                np.testing.assert_allclose(peer(learner, z[:10])(), end, 1e-6, 1e-12)
            ours, *peers = best_by_turns(
                partial(cpu_time, in_bregman(learner, z), len(z)),
                timer(in_jax, learner, z),
                timer(in_numpy, learner, z),
            )
            options = [f"{name}={value}" for name, value in learner.options.items()]
            from_c, floor = in_c(z, f"dim={dim}", "step=sqrt:2", *options), in_c(z)
            ratios = [f"{ratio:.2f}" for ratio in (*(peer / ours for peer in peers), ours / floor)]
            yield [learner.name, f"{dim:,}", f"{ours * 1e9:,.1f}", f"{from_c * 1e9:,.1f}", *ratios]


if __name__ == "__main__":
    # JAX starts its threads at its first computation, and they inherit this.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    threadpool_limits(1)  # NumPy's have started, and would spin on in the next one's time
    jax.config.update("jax_enable_x64", True)
    header = [
        "Learner",
        "d",
        "ns a round",
        "From C",
        "optax ÷ ours",
        "NumPy ÷ ours",
        "ours ÷ floor",
    ]
    print_table("A round of the engine, with its certificate", header, rows())
