"""An epidemic among individuals who meet in households and along a sparse network of contacts."""
import sys
from enum import IntEnum

import numpy as np
import scipy.sparse as sp

# Each size: people, days
SIZES = {"small": (4000, 250), "large": (500000, 40)}


class Health(IntEnum):
    SUSCEPTIBLE = 0
    EXPOSED = 1
    INFECTIOUS = 2
    RECOVERED = 3


class Town:
    def __init__(self, contacts, household, age, rng):
        self.contacts, self.household, self.rng = contacts, household, rng
        self.frailty = np.where(age > 65, 1.5, 1.0)
        self.health = np.zeros(len(age), dtype=np.int32)
        self.days_left = np.zeros(len(age), dtype=np.int32)
        self.health[::50], self.days_left[::50] = Health.INFECTIOUS.value, 5

    def infect(self):
        shedding = (self.health == Health.INFECTIOUS.value).astype(np.float64)
        at_home = np.bincount(self.household, weights=shedding)[self.household]
        risk = -np.expm1(-self.frailty * (0.02 * (self.contacts @ shedding) + 0.08 * at_home))
        exposed = np.flatnonzero((self.health == Health.SUSCEPTIBLE.value) & (risk > 0))
        caught = exposed[self.rng.random(len(self.health))[exposed] < risk[exposed]]
        self.health[caught] = Health.EXPOSED.value
        self.days_left[caught] = 3

    def progress(self):
        ill = (self.health > Health.SUSCEPTIBLE.value) & (self.health < Health.RECOVERED.value)
        self.days_left -= ill
        moving = ill & (self.days_left <= 0)
        self.health[moving] += 1
        self.days_left[moving] = 6

    def days(self, count):
        for _ in range(count):
            self.infect()
            self.progress()
            yield np.bincount(self.health, minlength=len(Health)).tolist()


def setup(size):
    people, days = SIZES[size]
    rng = np.random.default_rng(201)
    pairs = rng.integers(people, size=(2, 5 * people))
    contacts = sp.csr_matrix((np.ones(pairs.shape[1]), tuple(pairs)), shape=(people, people))
    return contacts + contacts.T, np.sort(rng.integers(people // 3, size=people)), rng.integers(90, size=people), days


def run(contacts, household, age, days, seed=0):
    return list(Town(contacts, household, age, np.random.default_rng(seed)).days(days))


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1]))[-1][Health.RECOVERED]:.6e}")
