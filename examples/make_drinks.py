"""Print drinks.dsjson: simulated decisions, as Azure Personalizer would have logged them."""

import json
import random

KINDS = {"tea": "hot", "juice": "cold"}
LIKED = {"rain": "tea", "sun": "juice"}


def write(line: object) -> None:
    print(json.dumps(line, separators=(",", ":")))


def main() -> None:
    world = random.Random(5)
    write([{"PartitionId": "0", "Offset": "0"}])
    for number in range(150):
        if number == 40:
            write({"RewardValue": 1, "EventId": "e7"})
        names, sky = world.sample(list(KINDS), 2), world.choice(list(LIKED))
        chosen = world.randrange(2)
        clicked = world.random() < (0.7 if names[chosen] == LIKED[sky] else 0.1)
        actions = [{"_tag": n, "i": {"id": n}, "j": [{"kind": KINDS[n]}]} for n in names]
        line = {
            "_label_cost": -clicked,
            "_label_probability": 0.5,
            "_label_Action": chosen + 1,
            "_labelIndex": chosen,
            "Timestamp": f"2024-03-01T09:{number // 60:02}:{number % 60:02}Z",
            "EventId": f"e{number}",
            "a": [chosen + 1, 2 - chosen],
            "c": {"FromUrl": [{"sky": {"now": sky}}], "_multi": actions},
            "p": [0.5, 0.5],
        }
        write(line)


if __name__ == "__main__":
    main()
