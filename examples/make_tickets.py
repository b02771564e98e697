"""Print tickets.csv: simulated requests to a help desk, and the hours that each took to close."""

import random
from datetime import datetime, timedelta

OPENINGS = ["Hello,", "Hi there,", "Good morning,", "Since the update", "Once again", "Today"]
PROBLEMS = {
    "I forgot my password": 0,
    "the invoice is wrong": 6,
    "the export is slow": 3,
    "the app crashes": 20,
    "we want a refund": 10,
}
PLACES = ["on my phone", "at the office", "for our team", "at home", "in the new account", ""]
ENDINGS = {"Thanks!": 0, "Please help.": 0, "Any idea?": 0, "It is urgent!": -5, "Regards": 0}
PRODUCTS = {1010: 4, 1020: 0, 1030: 8, 1040: 1}


def main() -> None:
    draw = random.Random(1)
    opened = datetime(2024, 1, 1)
    print("ticket_id,opened,product_id,seats,message,hours")
    for ticket in range(5001, 7001):
        opened += timedelta(minutes=int(500 * draw.random()))
        problem, ending = draw.choice(list(PROBLEMS)), draw.choice(list(ENDINGS))
        product = draw.choice(list(PRODUCTS))
        seats = draw.randint(1, 50) if draw.random() < 0.8 else None
        hours = 16 + PROBLEMS[problem] + ENDINGS[ending] + PRODUCTS[product] + draw.gauss(0, 2)
        hours += {5: 24, 6: 12}.get(opened.weekday(), 0) + (15 if seats is None else -seats / 10)
        request = " ".join([draw.choice(OPENINGS), problem, draw.choice(PLACES)]).strip()
        cells = [ticket, f"{opened:%Y-%m-%d %H:%M}", product, seats or "", f'"{request}. {ending}"']
        print(*cells, f"{hours:.1f}", sep=",")


if __name__ == "__main__":
    main()
