"""Requests and logs in the shapes of Azure Personalizer."""

import json
import random

DRINKS = {
    "tea": [{"kind": "hot"}, {"facts": {"price": 2}}],
    "juice": [{"kind": "cold"}, {"facts": {"price": 3}}],
    "water": [{"kind": "cold"}, {"facts": {"price": 1}}],
}
LIKED = {"rain": "tea", "sun": "juice"}


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


def context_in(weather):
    return [{"place": {"weather": weather, "at": [59.9, 10.7]}}, {"tags": ["new", "phone"]}]


def offer(names):
    return [{"name": name, "features": DRINKS[name]} for name in names]


def decision(names=("tea", "juice"), chosen=0, chance=0.5, reward=1, context=(), **more):
    """A key of `more` whose value is None is left out."""
    others = [i + 1 for i in range(len(names)) if i != chosen]
    actions = [{"_tag": n, "i": {"constant": 1, "id": n}, "j": DRINKS.get(n, [])} for n in names]
    line = {
        "_label_cost": -reward,
        "_label_probability": chance,
        "_label_Action": chosen + 1,
        "_labelIndex": chosen,
        "a": [chosen + 1, *others],
        "c": {"FromUrl": [*context, {"_note": repr(more)}], "_multi": actions},
        "p": [chance, *[(1 - chance) / len(others)] * len(others)],
    }
    return {key: value for key, value in (line | more).items() if value is not None}


def visits(seed, count):
    """Each as a line of dsjson, and as a row of our own. The arms come in any order."""
    world = random.Random(seed)
    for i in range(count):
        names, weather = world.sample(list(DRINKS), 3), world.choice(list(LIKED))
        id, context, chosen = f"{seed}-{i}", context_in(weather), world.randrange(3)
        reward = int(world.random() < (0.7 if names[chosen] == LIKED[weather] else 0.1))
        time = f"2024-03-{seed:02}T{i // 3600:02}:{i // 60 % 60:02}:{i % 60:02}.1230000Z"
        row = {"id": id, "time": time, "arms": names, "arm": names[chosen], "probability": 1 / 3}
        row |= {"reward": reward, "context": context, "arm_features": DRINKS}
        yield decision(names, chosen, 1 / 3, reward, context, EventId=id, Timestamp=time), row
