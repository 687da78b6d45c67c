"""Writes the synthetic sample files beside this script: python sample_data/make.py"""

from pathlib import Path

import numpy as np
import pandas as pd

FIRST_DAY = pd.Timestamp("2025-03-03")  # a Monday


def wander(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Noise of unit spread in which each value keeps a share of the one before."""
    values = rng.normal(size=count)
    for step in range(1, count):
        values[step] = memory * values[step - 1] + np.sqrt(1 - memory**2) * values[step]
    return values


def parking(rng: np.random.Generator) -> pd.DataFrame:
    """Three car parks, read about every half hour from 08:00 to 18:00. The station is shut on Sundays."""
    slots = pd.date_range(FIRST_DAY, periods=45 * 48, freq="30min")
    hour = slots.hour + slots.minute / 60
    slots = slots[(hour >= 8) & (hour <= 18)]
    hour, day = np.array(slots.hour + slots.minute / 60), np.array((slots - FIRST_DAY).days)
    parks = [("Market", 220, 12.5, 0.72, 1.3), ("Riverside", 480, 14.5, 0.5, 1.5), ("Station", 150, 11.5, 1.0, 0.35)]
    frames = []
    for name, capacity, peak, fullness, weekend in parks:
        share = fullness * np.where(day % 7 >= 5, weekend, 1) * (0.15 + 0.85 * np.exp(-(((hour - peak) / 3.6) ** 2)))
        share *= 1 + 0.06 * wander(rng, 45, 0.5)[day] + 0.03 * wander(rng, len(slots), 0.7)
        times = slots + pd.to_timedelta(rng.integers(-150, 150, len(slots)), "s")
        occupancy = np.clip(share * capacity, 0, capacity).round().astype(int)
        frame = pd.DataFrame({"car_park": name, "time": times, "capacity": capacity, "occupancy": occupancy})
        shut = (day == 17) | ((day % 7 == 6) & (name == "Station"))
        frames.append(frame[~shut & ((rng.random(len(slots)) > 0.02) | (day == 44))])
    return pd.concat(frames)


def shop(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Daily sales of four items in a wide file, closed on Sundays; and the promotions planned for two more weeks."""
    days = pd.date_range(FIRST_DAY - pd.Timedelta(weeks=60), periods=62 * 7)
    by_weekday = np.array([0.9, 0.8, 0.85, 1.0, 1.2, 1.6, 0])[days.day_of_week]
    sales, promotions = {}, {}
    for item, rate, lift in [("bread", 42, 0.3), ("coffee", 12, 0.9), ("olives", 3, 1.2), ("saffron", 0.4, 1.5)]:
        promoted = promotions[f"PROMO_{item}"] = np.repeat(rng.random(62) < 0.25, 7).astype(int)
        drift = np.exp(0.1 * wander(rng, len(days), 0.97))
        sales[f"QTY_{item}"] = rng.poisson(rate * by_weekday * drift * (1 + lift * promoted))
    frame = pd.DataFrame({"date": days, **sales, **promotions})[days.day_of_week != 6]
    return frame[frame["date"] < FIRST_DAY], frame.loc[frame["date"] >= FIRST_DAY, ["date", *promotions]]


def disk(rng: np.random.Generator) -> pd.DataFrame:
    """A disk that fills by about half a point a day, read each hour in UTC, with one outage."""
    times = pd.date_range(FIRST_DAY, periods=42 * 24, freq="h", tz="UTC")
    used = 64 + np.cumsum(rng.normal(0.021, 0.02, len(times))) + 0.3 * np.asarray(times.hour) / 24
    frame = pd.DataFrame({"time": times.strftime("%Y-%m-%dT%H:%M:%SZ"), "used_percent": used.round(2)})
    return frame.drop(range(400, 431))


def energy(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A building's hourly load, which rises in the cold; and the temperature for two more days."""
    times = pd.date_range(FIRST_DAY - pd.Timedelta(weeks=6), periods=44 * 24, freq="h")
    hour = np.asarray(times.hour)
    temperature = 5 + 3 * np.sin(2 * np.pi * (hour - 9) / 24) + 4 * wander(rng, len(times), 0.985)
    working = (hour >= 7) & (hour < 19) & (times.day_of_week < 5)
    load = 40 + 35 * working + 2.5 * np.maximum(15 - temperature, 0) + 2 * wander(rng, len(times), 0.5)
    frame = pd.DataFrame({"time": times, "load": load.round(1), "temperature": temperature.round(1)})
    return frame[:-48], frame[-48:].drop(columns="load")


def offers(plans: pd.DataFrame) -> pd.DataFrame:
    """Two plans for the shop's next two weeks: no promotion, or coffee on offer."""
    none = plans.assign(**dict.fromkeys(plans.filter(like="PROMO_"), 0))
    return pd.concat([none.assign(plan="no offer"), none.assign(PROMO_coffee=1, plan="coffee offer")])


def weather_forecasts(rng: np.random.Generator, load: pd.DataFrame) -> pd.DataFrame:
    """On each of the last ten mornings, the temperature of that day and the next, off by a little more each hour."""
    frames = []
    for issued in pd.date_range(end=load["time"].max().floor("D") + pd.Timedelta(hours=6), periods=10):
        ahead = load[load["time"].between(issued, issued + pd.Timedelta(hours=42))]
        guess = ahead["temperature"] + rng.normal(0, 0.25, len(ahead)).cumsum()
        frames.append(pd.DataFrame({"time": ahead["time"], "issued": issued, "temperature": guess.round(1)}))
    return pd.concat(frames)


def revenue(rng: np.random.Generator) -> pd.DataFrame:
    """Five years of monthly revenue of two products in two regions, which grows and peaks in December."""
    months = pd.date_range(end="2025-02-01", periods=60, freq="MS")
    course = 1.007 ** np.arange(60) * np.array(1 + 0.08 * np.sin(months.month / 6 * np.pi) + 0.2 * (months.month == 12))
    sizes = {("East", "Licences"): 82, ("East", "Services"): 31, ("West", "Licences"): 54, ("West", "Services"): 47}
    frames = []
    for (region, product), size in sizes.items():
        amounts = np.round(1000 * size * course * (1 + 0.03 * wander(rng, 60, 0.4))).astype(int)
        frames.append(pd.DataFrame({"region": region, "product": product, "month": months, "revenue": amounts}))
    return pd.concat(frames)


def motion(rng: np.random.Generator) -> pd.DataFrame:
    """Thirty-six short recordings of three axes, each of one activity."""
    gaits = {"resting": (0.02, 0.1), "walking": (0.08, 1.0), "running": (0.17, 2.2)}
    frames = []
    for number, (activity, (pace, force)) in enumerate(list(gaits.items()) * 12, 1):
        step = np.arange(rng.integers(40, 61))
        phase = 2 * np.pi * (pace * rng.uniform(0.85, 1.15) * step + rng.random())
        waves = {"x": np.sin(phase), "y": 0.5 * np.sin(2 * phase + 1), "z": np.abs(np.cos(phase))}
        axes = {axis: (force * wave + rng.normal(0, 0.2, len(step))).round(2) for axis, wave in waves.items()}
        frames.append(pd.DataFrame({"recording": f"r{number:02}", "step": step, **axes, "activity": activity}))
    return pd.concat(frames)


def samples() -> dict[str, pd.DataFrame]:
    rngs = np.random.default_rng(0).spawn(7)
    (sales, plans), (load, weather) = shop(rngs[1]), energy(rngs[3])
    return {
        "parking.csv": parking(rngs[0]),
        "shop.csv": sales,
        "shop_plans.csv": plans,
        "shop_offers.csv": offers(plans),
        "revenue.csv": revenue(rngs[5]),
        "disk.csv": disk(rngs[2]),
        "energy.csv": load,
        "energy_weather.csv": weather,
        "energy_vintages.csv": weather_forecasts(rngs[6], load),
        "motion.csv": motion(rngs[4]),
    }


if __name__ == "__main__":
    for name, frame in samples().items():
        frame.to_csv(Path(__file__).with_name(name), index=False, lineterminator="\n")
