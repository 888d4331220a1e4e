"""Numba kernels for measurements/apps-b."""

import math

from .registry import Array, Buffers, Launch, Scalars, columns, each, port, rows


def react(u: Array, v: Array, next_u: Array, next_v: Array, n: int) -> None:
    for i in rows(n):
        for j in columns(n):
            here_u, here_v = u[i, j], v[i, j]
            if 0 < i < n - 1 and 0 < j < n - 1:
                lu = u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1] - 4 * here_u
                lv = v[i + 1, j] + v[i - 1, j] + v[i, j + 1] + v[i, j - 1] - 4 * here_v
                uvv = here_u * here_v * here_v
                here_u += 0.5 * (0.16 * lu - uvv + 0.04 * (1 - here_u))
                here_v += 0.5 * (0.08 * lv + uvv - 0.1 * here_v)
            next_u[i, j], next_v[i, j] = here_u, here_v


@port("gray-scott", next_u="n, n", next_v="n, n")
def gray_scott(launch: Launch, a: Buffers, p: Scalars) -> None:
    n = p["n"]
    launch(react, (n, n), a["U"], a["V"], a["next_u"], a["next_v"], n)
    a["U"], a["next_u"] = a["next_u"], a["U"]
    a["V"], a["next_v"] = a["next_v"], a["V"]


def distance(
    lat: Array, lon: Array, station_lat: Array, station_lon: Array, nearest: Array
) -> None:
    for i in each(lat.size):
        least, narrowing = 1e30, math.cos(lat[i])
        for j in range(station_lat.size):
            north = math.sin((lat[i] - station_lat[j]) / 2)
            east = math.sin((lon[i] - station_lon[j]) / 2)
            a = north * north + narrowing * math.cos(station_lat[j]) * east * east
            km = 12742 * math.asin(math.sqrt(a))
            least = km if km < least else least  # numba-cuda 0.30 cannot compile min(a, b)
        nearest[i] = least


@port("nearest-station", nearest="n")
def nearest_station(launch: Launch, a: Buffers, p: Scalars) -> None:
    stations = a["station_lat"], a["station_lon"]
    launch(distance, (p["n"],), a["lat"], a["lon"], *stations, a["nearest"])


def membrane(v: Array, g: Array, current: Array) -> None:
    for i in each(v.size):
        x = v[i]
        calcium = 0.5 * (1 + math.tanh((x + 0.01) / 0.15))
        target = 0.5 * (1 + math.tanh((x - 0.1) / 0.145))
        rate = 0.5 * (math.exp((x - 0.1) / 0.29) + math.exp((0.1 - x) / 0.29))
        dv = 0.2 * current[i] - calcium * (x - 1) - 2 * g[i] * (x + 0.7) - 0.5 * (x + 0.5)
        g[i] += 0.003 * rate * (target - g[i])
        v[i] = x + 0.01 * dv


@port("neurons")
def neurons(launch: Launch, a: Buffers, p: Scalars) -> None:
    launch(membrane, (p["n"],), a["v"], a["g"], a["current"])
