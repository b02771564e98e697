# The calls of bandits.

from collections import namedtuple
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

from cpython.list cimport PyList_GetItem
from cpython.tuple cimport PyTuple_GetItem

cdef object cells = None  # the package's module, which imports this one


cdef object spelled(value):
    """An arm's name or an id, as a file would hold it."""
    global cells
    if type(value) is str or value is None:
        return value
    if type(value) is int:
        return str(value)
    if cells is None:
        import bregman._cells as cells
    return cells.as_text(value)


@cython.final
@cython.internal
cdef class Offer:
    """Arms as the library takes them. Without features it never changes, so decisions share it."""

    cdef tuple names, features
    cdef PyObject **items  # of `names`, which the stable ABI would read by a call
    cdef bregman_arm *arms
    cdef size_t count
    cdef Pool pool

    def __cinit__(self, arms, Strings strings):
        if type(arms) is list or type(arms) is tuple or not isinstance(arms, Mapping):
            if isinstance(arms, (str, bytes)) or not isinstance(arms, Iterable):
                raise TypeError(f"arms is a list of names, not {arms!r:.80}")
            self.names = tuple(arms)
            if any(isinstance(arm, dict) for arm in self.names):
                self.names, self.features = zip(*map(name_and_features, self.names))
        else:
            self.names, self.features = tuple(arms), tuple(arms.values())
        self.count, self.pool = len(self.names), Pool()
        self.arms = <bregman_arm *>self.pool.allocate(self.count, sizeof(bregman_arm))
        self.items = <PyObject **>self.pool.allocate(self.count, sizeof(PyObject *))
        cdef const char **texts = self.pool.texts(
            [normal_name(strings, spelled(name) or "") for name in self.names])
        for i in range(self.count):
            if not texts[i]:
                raise ValueError("every arm needs a name")
            self.arms[i].name, self.items[i] = texts[i], PyTuple_GetItem(self.names, i)

    cdef bint repeats(self, arms) except -1:
        """No Python code runs here, so no other thread can change the list."""
        cdef bint is_list = type(arms) is list
        cdef PyObject *arm
        cdef PyObject *name
        if not (is_list or type(arms) is tuple) or <size_t>len(arms) != self.count:
            return False
        for i in range(self.count):
            arm = PyList_GetItem(arms, i) if is_list else PyTuple_GetItem(arms, i)
            name = self.items[i]
            if arm != name and not (type(<object>arm) is type(<object>name)
                                    and (type(<object>arm) is str or type(<object>arm) is int)
                                    and <object>arm == <object>name):
                return False
        return True

    cdef int add_features(self, Features features) except -1:
        cdef size_t start = features.count
        for i in range(self.count):
            if self.features[i] is not None:
                features.add_columns(self.features[i])
            self.arms[i].feature_count = features.count
        for i in range(self.count):
            self.arms[i].feature_count -= start
            self.arms[i].features = features.items + start
            start += self.arms[i].feature_count
        return 0


def name_and_features(arm):
    if not isinstance(arm, dict):
        return arm, None
    if not {"name"} <= arm.keys() <= {"name", "features"}:
        raise ValueError(f"an arm has a name and perhaps features, not {arm!r:.80}")
    return arm["name"], arm.get("features")


@cython.final
@cython.no_gc
cdef class Decision:
    """`arm` was drawn with `probability`. Its reward is given by `id`.

    `probabilities` has every arm's. A decision is a sequence of those four, as a named tuple is.
    """

    _fields = __match_args__ = ("id", "arm", "probability", "probabilities")

    cdef readonly object id, arm
    cdef readonly double probability
    cdef tuple names
    cdef object chances  # C's doubles as bytes, until their dict is wanted

    def __cinit__(self, id=None, arm=None, double probability=NAN, probabilities=None):
        self.id, self.arm, self.probability, self.chances = id, arm, probability, probabilities

    @property
    def probabilities(self):
        names, chances = self.names, self.chances
        if names is not None:
            made = dict(zip(names, memoryview(chances).cast("d")))
            if self.names is not None:  # or another thread came first
                self.names, self.chances = None, made
        return self.chances

    def _asdict(self):
        return dict(zip(self._fields, self))

    def _replace(self, **fields):
        return Decision(**self._asdict() | fields)

    def __len__(self):
        return len(self._fields)

    def __getitem__(self, place):
        return tuple(self)[place]

    def __iter__(self):
        return iter((self.id, self.arm, self.probability, self.probabilities))

    def __eq__(self, other):
        return tuple(self) == tuple(other) if isinstance(other, (Decision, tuple)) else NotImplemented

    def __reduce__(self):
        return Decision, tuple(self)

    def __repr__(self):
        return f"Decision({', '.join(f'{key}={value!r}' for key, value in self._asdict().items())})"


Sequence.register(Decision)  # which makes pandas take its fields for columns


class Slate(namedtuple("Slate", "id slate")):
    """`slate` has a `Decision` for each slot, with the chances of that very slot."""

    __slots__ = ()

    @property
    def arms(self):
        return [decision.arm for decision in self.slate]


cdef Decision decision_of(const bregman_choice *choice, Offer offer):
    cdef Decision decision = Decision.__new__(Decision)
    decision.id, decision.probability = python_text(choice.id), choice.probabilities[choice.index]
    decision.chances = (<const char *>choice.probabilities)[:offer.count * sizeof(double)]
    decision.names, decision.arm = offer.names, <object>offer.items[choice.index]
    return decision


cdef Py_ssize_t whole_number(str name, value) except -1:
    """One that is too large stays so, for the library to refuse."""
    if type(value) is not int and (type(value) is bool or not isinstance(value, Integral)):
        raise TypeError(f"{name} is a whole number, not {value!r:.80}")
    if value < 0:
        raise ValueError(f"{name} cannot be negative")
    return min(value, 1 << 30)


cdef inline Model model_of(bandit):
    cdef Model model = own_attribute(bandit, "_model")
    if model is None or not model.handle:
        raise RuntimeError("the model is not open")
    return model


cdef object decide(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *arguments[5]
    DECIDE.unpack(given, count, keywords, arguments)
    arms, context, id = <object>arguments[0], <object>arguments[1], <object>arguments[2]
    slots, ordered = <object>arguments[3], <object>arguments[4]
    cdef Model model = model_of(self)
    cdef Offer offer = model.offer
    cdef Features features
    cdef bregman_request request
    cdef bregman_choice choice
    cdef bregman_layout layout
    cdef bregman_slate slate
    if slots is not None:
        memset(&layout, 0, sizeof(layout))
        layout.slots = whole_number("slots", slots)
        if ordered not in (None, True, False):
            raise TypeError(f"ordered is True or False, not {ordered!r:.80}")
        layout.unordered = ordered is not None and not ordered
    if type(arms) is range:
        arms = tuple(arms)
    if offer is None or not offer.repeats(arms):
        offer = Offer(arms, strings_of(model))
        if offer.features is None:
            model.offer = offer
    id = spelled(id)
    memset(&request, 0, sizeof(request))
    request.arm_count, request.arms, request.id = offer.count, offer.arms, c_text(id)
    model.acquire()
    try:
        columns = own_attribute(self, "_context")
        if columns is None or columns:
            context = self._as_learned(context)
        if context is not None or offer.features is not None:
            features = Features(model)
            if context is not None:
                features.add_columns(context)
            request.feature_count = features.count
            if offer.features is not None:
                offer.add_features(features)
            request.context = features.items
        if slots is None:
            model.check(bregman_decide(model.handle, &request, &choice, &model.error))
            return decision_of(&choice, offer)
        model.check(bregman_decide_slate(model.handle, &request, layout, &slate, &model.error))
        decisions = [decision_of(&slate.choices[slot], offer) for slot in range(slate.slots)]
    finally:
        model.release()
    return Slate(decisions[0].id, decisions)


cdef object reward(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *arguments[3]
    REWARD.unpack(given, count, keywords, arguments)
    cdef Model model = model_of(self)
    cdef double number = <object>arguments[1]
    id = spelled(<object>arguments[0]) or ""
    cdef bint has_slot = <object>arguments[2] is not None
    cdef size_t slot = whole_number("slot", <object>arguments[2]) if has_slot else 0
    model.begin()
    try:
        if has_slot:
            model.check(bregman_reward_slot(model.handle, c_text(id), slot, number, &model.error))
        else:
            model.check(bregman_reward(model.handle, c_text(id), number, &model.error))
    finally:
        model.end()


cdef object expire(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *argument
    EXPIRE.unpack(given, count, keywords, &argument)
    cdef Model model = model_of(self)
    id = spelled(<object>argument) or ""
    with Call(model):
        model.check(bregman_expire(model.handle, c_text(id), &model.error))


class Chooser:
    """The calls of a bandit's round."""

    _context = None  # the columns that it has learned from; None until that is known


cdef Method DECIDE = add_method(
    Chooser, "decide", "arms, context=None, id=None, slots=None, ordered=None", decide,
    "Draw one of the arms on offer, and return the `Decision`.\n\n"
    "`arms` holds names, or dicts with a `name` and `features`, or is a dict from names to\n"
    "features. Features and `context` are dicts of numbers and categories. Without an `id`, one\n"
    "is made.\n\n"
    "With `slots`, draw so many arms, the best slot first, and return the `Slate`. Give\n"
    "ordered=False if the slots are all alike.")
cdef Method REWARD = add_method(
    Chooser, "reward", "id, reward, slot=None", reward,
    "Give a decision its reward, or under losses=True its loss: once, and in any order. A\n"
    "slate takes one for each `slot`, counted from 0.\n\n"
    "It is enough to report the successes: the bandit then takes silence for a failure.")
cdef Method EXPIRE = add_method(
    Chooser, "expire", "id", expire,
    "Stop waiting for a reward. The decision earns `default_reward`, if there is one.")


def set_policy(Model evaluation not None, Model bandit not None):
    with Call(evaluation), Call(bandit):
        evaluation.check(bregman_set_policy(evaluation.handle, bandit.handle, &evaluation.error))
