"""Seeded families of temporal traces, and the page faults that a function order causes on them."""
import random

PAGE = 32  # functions, as `order --num-test-traces` assumes


def call_graph(rng, size):
    """Return start(entries), which runs a program of modules that share utilities."""
    utilities = range(size * 4 // 5, size)
    calls = {function: [] for function in range(size)}
    modules = sorted(rng.sample(range(1, utilities[0]), max(6, size // 120)))
    roots = [0] + modules
    for root, end in zip(roots, modules + [utilities[0]]):
        for function in range(root + 1, end):
            chance = 1 if rng.random() < 0.75 else rng.choice([0.9, 0.5, 0.2, 0.05])
            calls[rng.randrange(root, function)].append((function, chance))
            if rng.random() < 0.5:
                utility = utilities[int(len(utilities) * rng.random() ** 3)]
                calls[function].append((utility, rng.choice([1, 1, 0.3])))

    def run(entry, seen):
        stack = [entry]
        while stack:
            function = stack.pop()
            seen.setdefault(function)
            stack += [callee for callee, chance in calls[function] if rng.random() < chance]
        return seen
    return roots, run


def application(rng, size):
    """A fixed start-up, then features of very different popularity in any order."""
    roots, run = call_graph(rng, size)
    start, features = roots[:len(roots) // 6], roots[len(roots) // 6:]
    while True:
        used = [root for rank, root in enumerate(features) if rng.random() < 1.5 / (rank + 2)**0.7]
        rng.shuffle(used)
        seen = {}
        for root in start + used:
            run(root, seen)
        yield list(seen)


def threads(rng, size):
    """Modules that start on four threads at once."""
    roots, run = call_graph(rng, size)
    while True:
        events = []
        for thread in range(4):
            time = 0
            for root in roots[thread::4]:
                for function in run(root, {}) if rng.random() < 0.6 else ():
                    time += rng.expovariate(1)
                    events.append((time, function))
        yield list(dict.fromkeys(function for _, function in sorted(events)))


def scenarios(rng, size):
    """A few kinds of run with overlapping functions, each with noise in order and membership."""
    common = list(range(size // 8))
    kinds = [common + rng.sample(range(size // 8, size), size // 5) for _ in range(8)]
    while True:
        kind = kinds[int(len(kinds) * rng.random() ** 2)]
        times = {function: at + rng.gauss(0, 10) for at, function in enumerate(kind)
                 if rng.random() < 0.9}
        yield sorted(times, key=times.get)


def blocks(rng, size):
    """Groups that run whole or not at all."""
    cuts = sorted(rng.sample(range(1, size), size // 25))
    groups = [(range(a, b), rng.random() ** 2) for a, b in zip([0] + cuts, cuts + [size])]
    while True:
        used = [group for group, chance in groups[3:] if rng.random() < chance]
        rng.shuffle(used)
        yield [function for group in [g for g, _ in groups[:3]] + used for function in group]


def independent(rng, size):
    """No structure to learn but each function's popularity and rough time."""
    functions = [(rng.random() ** 3, rng.random()) for _ in range(size)]
    while True:
        times = {function: time + rng.gauss(0, 0.1)
                 for function, (chance, time) in enumerate(functions) if rng.random() < chance}
        yield sorted(times, key=times.get)


FAMILIES = [application, threads, scenarios, blocks, independent]


def generate(family, seed, size, count):
    traces = family(random.Random(seed), size)
    return [[f"f{function}" for function in next(traces)] for _ in range(count)]


def write_profile(path, traces, weights=None):
    """Write an instrumented text profile with these traces of names."""
    lines = [":ir", ":temporal_prof_traces", str(len(traces)), str(len(traces))]
    for trace, weight in zip(traces, weights or [1] * len(traces)):
        lines += [str(weight), ",".join(trace) + ","]
    for name in sorted({name for trace in traces for name in trace}):
        lines += ["", name, "1", "1", "1"]
    path.write_text("\n".join(lines) + "\n")
    return path


def names_in(output):
    return [line for line in output.splitlines() if not line.startswith("#")]


def faults(order, traces, page_of=None):
    """The area under the curve of pages touched, and the pages touched in the end."""
    page_of = page_of or {name: at // PAGE for at, name in enumerate(order)}
    area = total = 0
    for trace in traces:
        touched = set()
        for name in trace:
            if name in page_of:
                touched.add(page_of[name])
                area += len(touched)
        total += len(touched)
    return area, total
