"""A client for the decision server, which goes on answering while the server is away."""

import contextlib
import http.client
import json
import logging
import math
import re
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._cells import as_text, for_json
from ._connection import Connections
from ._results import Summary

_FALLBACK = "fallback:"  # begins a fallback's id, so that any process can tell
_MOST_REMEMBERED = 100_000
_WAITS = 0, 0, 0.05, 0.2  # before each try; the second is for a connection that had been closed
_LONGEST_REST = 8  # as a multiple of the time that a failed call took
_log = logging.getLogger("bregman")


class RefusedError(ValueError):
    """The server has refused a call with this HTTP `status`, and would do so again."""

    def __init__(self, message: str, status: int = 0):
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Slot:
    """A place in a slate."""

    arm: Any
    probability: float | None = None
    substitute: bool = False


@dataclass(frozen=True)
class Answer:
    """What to show: `arm`, or with `slots` the `slate`, whose first arm is `arm` too.

    Give its reward by `id`. A `fallback` is the client's own, and has no probability.
    """

    id: str
    arm: Any
    probability: float | None = None
    probabilities: dict[Any, Any] = field(default_factory=dict)
    slate: list[Slot] | None = None
    fallback: bool = False
    paused: bool = False
    substitute: bool = False


class Client:
    """Calls one experiment of `bregman bandit serve`. Threads and forks may share it.

    `timeout` bounds each call, with all its retries. A call that the server refuses raises
    `RefusedError`. If the server is away, `decide` falls back and the others raise
    `ConnectionError`; they are safe to call again.
    """

    def __init__(self, url: str, experiment: str, *, token: str | None = None, timeout: float = 1):
        if not re.fullmatch(r"(?!\.)[\w.-]{1,64}", experiment, re.ASCII):
            raise ValueError(
                "an experiment's name has 1 to 64 ASCII letters, digits, _, - and dots, and does "
                f"not begin with a dot, unlike {experiment!r:.80}"
            )
        self.url, self.experiment, self.timeout = url, experiment, _seconds(timeout)
        self._connections = Connections(url, token)
        self._fallen_back: OrderedDict[str, None] = OrderedDict()  # the caller's own ids
        self._rest, self._rests_until, self._cause = 0, 0.0, ""

    def decide(
        self,
        arms: Iterable[Any],
        context: Mapping[Any, Any] | Iterable[Mapping[Any, Any]] | None = None,
        id: Any = None,
        *,
        unit: Any = None,
        slots: int | None = None,
        ordered: bool | None = None,
        fallback: Any = None,
    ) -> Answer:
        """Have the server choose among `arms`, which are given as to `Bandit.decide`.

        If it is away, the answer is `fallback`: one of the arms, or a list of them for a slate.
        The arms on offer, in their order, fill what that leaves.
        """
        own, offer = _read_arms(arms)
        reserve = _reserve(own, fallback, slots)
        sent_id = str(uuid.uuid4()) if id is None else _name(id, "id")
        if sent_id.startswith(_FALLBACK):
            raise ValueError(f"an id must not begin with {_FALLBACK!r}")
        body = _given(id=sent_id, arms=offer, context=context, slots=slots, ordered=ordered)
        if unit is not None:
            body["unit"] = _name(unit, "unit")
        try:
            reply = self._call_unless_resting("/decide", body)
        except ConnectionError:
            if id is not None:
                self._remember(sent_id)
            slate = None if slots is None else [Slot(arm) for arm in reserve]
            return Answer(_FALLBACK + sent_id, reserve[0], slate=slate, fallback=True)
        self._fallen_back.pop(sent_id, None)
        return _answer(reply, own)

    def reward(
        self, id: Any, reward: float, *, slot: int | None = None, event: str | None = None
    ) -> str:
        """Report what a decision earned, and return the server's status, such as "accepted".

        A fallback's reward is not sent, and its status is "fallback".
        """
        id = _name(id, "id")
        if id.startswith(_FALLBACK) or id in self._fallen_back:
            return "fallback"
        if isinstance(reward, bool | np.bool_):
            reward = int(reward)
        body = _given(id=id, reward=reward, slot=slot, event=event)
        return str(self._call_unless_resting("/reward", body)["status"])

    def status(self) -> Summary:
        """The counts, the winner, the lift and each arm's figures."""
        return self._call("GET", "", None, self.timeout)

    def settings(self, **changes: Any) -> Summary:
        """Change the settings that are named, such as `paused="old"`, and return them all."""
        for key in "control", "paused":
            if changes.get(key) is not None:
                changes[key] = _name(changes[key], key)
        if changes:
            return self._call("PUT", "", changes, self.timeout)
        return Summary(self.status()["settings"])

    def delete(self, *, timeout: float = 600) -> str:
        """Delete the experiment, if there is one.

        Returns "deleted" once none of it is on disk, or "erasing" if that has to wait.
        """
        try:
            return str(self._call("DELETE", "", None, _seconds(timeout))["status"])
        except RefusedError as error:
            if error.status == 404 and str(error).startswith("there is no experiment"):
                return "deleted"  # perhaps by an earlier try, whose reply was lost
            raise

    def close(self) -> None:
        """Close the idle connections. A later call opens another."""
        self._connections.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.url!r}, {self.experiment!r})"

    def _remember(self, id: str) -> None:
        """The server may have logged a decision by this id, whose arm was never shown."""
        self._fallen_back[id] = None
        if len(self._fallen_back) > _MOST_REMEMBERED:
            self._fallen_back.popitem(last=False)

    def _call_unless_resting(self, path: str, body: dict[str, Any]) -> Summary:
        """After a failure, calls fail at once for a while. Then one tries for them all."""
        began = time.monotonic()
        if self._rest:
            if began < self._rests_until:
                raise ConnectionError(self._cause)
            self._rests_until = began + self.timeout
        try:
            return self._call("POST", path, body, self.timeout)
        except ConnectionError as error:
            if not self._rest:
                _log.warning("%s; decisions fall back until it answers", error)
            now, self._cause = time.monotonic(), str(error)
            self._rest = min(2 * self._rest or 1, _LONGEST_REST)
            self._rests_until = now + self._rest * (now - began)
            raise

    def _call(self, method: str, path: str, body: Any, timeout: float) -> Summary:
        deadline, cause = time.monotonic() + timeout, "timed out"
        path = f"/v1/experiments/{self.experiment}{path}"
        data = b"" if body is None else json.dumps(for_json(body), allow_nan=False).encode()
        for wait in _WAITS:
            if time.monotonic() + wait >= deadline:
                break
            if wait:
                time.sleep(wait)
            try:
                status, content = self._connections.call(method, path, data, deadline)
            except (OSError, http.client.HTTPException) as error:
                cause = str(error) or type(error).__name__
                continue
            reply = _parsed(content)
            cause = (
                reply.get("error") or f"HTTP {status} is no reply of the server's: check the url"
            )
            if status >= 500:
                cause = reply.get("error") or f"HTTP {status}"
                continue
            self._rest = 0
            if status >= 300 or not reply:
                raise RefusedError(cause, status)
            return reply
        raise ConnectionError(f"{self.url} is away: {cause}")


def _seconds(timeout: float) -> float:
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout is a number of seconds above 0, not {timeout!r}")
    return float(timeout)


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _name(value: Any, what: str) -> str:
    text = as_text(value)
    if not text:
        raise ValueError(f"{what} must be a name, not {value!r:.80}")
    return text


def _read_arms(arms: Iterable[Any]) -> tuple[dict[str, Any], list[Any]]:
    """The caller's own objects by their names, and the arms as the server takes them."""
    if isinstance(arms, str | bytes) or not isinstance(arms, Iterable):
        raise TypeError(f"arms is a list of names, not {arms!r:.80}")
    if isinstance(arms, Mapping):
        arms = [{"name": name, "features": features} for name, features in arms.items()]
    own, offer = {}, []
    for arm in arms:
        label = arm.get("name") if isinstance(arm, dict) else arm
        name = _name(label, "an arm")
        own[name] = label
        offer.append(arm | {"name": name} if isinstance(arm, dict) else name)
    return own, offer


def _reserve(own: dict[str, Any], fallback: Any, slots: int | None) -> list[Any]:
    """It is checked on every call, so that a mistake shows before the server is ever away."""
    if not isinstance(fallback, list | tuple | np.ndarray):
        fallback = [] if fallback is None else [fallback]
    first = [_name(arm, "fallback") for arm in fallback]
    if not own.keys() >= set(first):
        raise ValueError(f"fallback must be among the arms, unlike {fallback!r:.80}")
    if not own:
        raise ValueError("arms is empty: offer at least one")
    count = 1 if slots is None else slots
    if not isinstance(count, int | np.integer) or count < 1:
        raise ValueError(f"slots must be a whole number from 1, not {slots!r:.80}")
    return [own[name] for name in list(dict.fromkeys([*first, *own]))[:count]]


def _parsed(content: bytes) -> Summary:
    """Empty, unless it is a JSON object."""
    with contextlib.suppress(ValueError):
        if isinstance(reply := json.loads(content, object_hook=Summary), Summary):
            return reply
    return Summary()


def _answer(reply: Summary, own: dict[str, Any]) -> Answer:
    chances = reply.get("probabilities", {})  # a unit's are of its first offer, not of this one
    slate = [
        Slot(own[slot["arm"]], slot["probability"], slot.get("substitute", False))
        for slot in reply.get("slate") or [reply]
    ]
    return Answer(
        reply["id"],
        slate[0].arm,
        slate[0].probability,
        {own.get(name, name): chance for name, chance in chances.items()},
        slate if "slate" in reply else None,
        paused=reply.get("paused", False),
        substitute=slate[0].substitute,
    )
