"""Questions drawn from a warehouse's own contents, and where the report answers them unlike the commands."""

import random
from collections import defaultdict

from kernelhouse.warehouse.marts.library.best import best
from kernelhouse.warehouse.model.library import SOURCE
from kernelhouse.warehouse.queries import caveats, comparing, search
from kernelhouse.warehouse.queries.axes import as_list, common_sizes
from kernelhouse.warehouse.queries.search_terms import OPERATIONS, VOCABULARY, axis_spellings

GPUS = ["H100", "h100 sxm5", "H100-PCIe", "H100SXM5", "hopper", "blackwell", "sm_90a", "nvidia-b200", "mi300"]
DTYPES = [
    "bfloat16",
    "BF16",
    "torch.float16",
    "half",
    "float",
    "fp 32",
    "fp8",
    "fp4",
    "float8_e4m3fn",
    "int3",
]

FOUND = """questions => questions.map(filters =>
    matchingProblems(parseSearch(filters.q), filters).flat().map(group => group.id).sort())"""
BEST = """states => states.map(operationAnswer).map(({matches, missing}) => [
    matches.map(({group, kind, remarks, caveats}) => [group.id, kind, group.sizes, remarks, caveats]),
    missing.length > 0,
])"""
APART = "pairs => pairs.map(ids => differences(...ids.map(id => GROUPS.get(id))))"


def searches(db, seed, count):
    """Each is about one run, with a word now and then from another, so that most find something."""
    draw = random.Random(seed)
    by_source = defaultdict(list)
    for run in db.sql("""
        SELECT s.*, p.aliases, r.implementation, r.external_id, r.run_digest, r.details ->> 'name' AS import,
               r.details ->> 'commit' AS commit
        FROM runs r JOIN core.search s USING (group_key) JOIN problems p ON p.problem_key = s.problem_key
        ORDER BY run_key""").rows():
        by_source[run["source"]].append(run)
    sources = list(by_source.values())
    for _ in range(count):
        run = draw.choice(draw.choice(sources))
        about = [run if draw.random() < 0.9 else draw.choice(draw.choice(sources)) for _ in range(3)]
        words = [_phrase(draw, one) for one in about[: draw.choice((1, 1, 2, 3))]]
        gpu = draw.choice([run["device"], draw.choice(GPUS)]) if draw.random() < 0.25 else None
        yield {"q": " ".join(" ".join(words).split()[:12]), "gpu": gpu}


def _phrase(draw, run):
    def some_words(text):
        words = (text or "").replace("_", " ").split()
        start = draw.randrange(len(words) or 1)
        return draw.choice(" _-").join(words[start : start + draw.randint(1, 3)])

    def one_of(*choices):
        return draw.choice([choice for choice in choices if choice] or [""])

    alias, model = one_of(*run["aliases"]), one_of(*run["models"])
    spelled_out = alias.replace("level", "level ").replace("/", " problem ")
    bare = alias.removeprefix("level")
    phrases = [
        one_of(run["operation"], *OPERATIONS[run["operation"]].split()),
        one_of(run["benchmark"], run["source"], some_words(run["title"])),
        some_words(run["benchmark"]),
        one_of(run["implementation"]),
        some_words(run["implementation"]),
        one_of(alias, alias.replace("/", "-"), alias.replace("/", " 0"), spelled_out, bare),
        model and one_of(model, model.replace("-", " "), f"org/{model}-Instruct", model.rpartition("-")[0]),
        one_of(run["device"], some_words(run["device"]), draw.choice(GPUS)),
        one_of(*run["compute_dtypes"], draw.choice(DTYPES), run["direction"]),
        one_of(run["external_id"], (run["external_id"] or "").rpartition("/")[2]),
        one_of(run["run_digest"], run["run_digest"][7:15], f"#{run['group_key'][7:19]}"),
        one_of(run["import"], some_words(run["import"]), run["commit"], *run["leader_findings"]),
        one_of(draw.choice(sorted(VOCABULARY)), draw.choice(["&", "é", "constructor", "64", "sxm5"])),
    ]
    return draw.choice((str, str, str.upper))(one_of(*phrases))


def search_faults(page, db, questions):
    """The searches that differ, and what `find` gave for each search."""
    found = [
        sorted(
            row["group_key"][7:19]
            for row in search.find(db, one["q"], gpu=one["gpu"]).rows
            if row["group_key"]
        )
        for one in questions
    ]
    return _differing(questions, page.evaluate(FOUND, questions), found), found


def operations(db, seed, count):
    """Each starts from one group's sizes, and then misses some of them, or spells them otherwise."""
    draw = random.Random(seed)
    by_operation = defaultdict(list)
    for group in db.sql("FROM core.search WHERE leader_digest IS NOT NULL ORDER BY group_key").rows():
        by_operation[group["operation"]].append(group)
    weights = [len({str(group["axes"]) for group in groups}) ** 0.5 for groups in by_operation.values()]
    for groups in draw.choices(list(by_operation.values()), weights, k=count):
        group = draw.choice(groups)
        has = {"batch_size": 64, "seq_len": 512} | (group["axes"] or {}) | common_sizes(group)
        names = [name for name, value in has.items() if all(type(n) is int for n in as_list(value))]
        axes = defaultdict(list)
        for name in draw.choices(names, k=draw.choice((0, 1, 1, 2, 2, 3, 4))):
            size = draw.choice(as_list(has[name]))
            spelled = draw.choice((name, name, name.upper(), draw.choice(axis_spellings(name))))
            axes[spelled].append(draw.choice((size, size, size, size + 1, size // 2, size * 3)))
        yield {
            "op": draw.choice((group["operation"], *OPERATIONS[group["operation"]].split())),
            "pass": group["direction"],
            "gpu": draw.choice((None, None, None, group["device"], group["architecture"], draw.choice(GPUS))),
            "dtype": draw.choice((None, None, None, *group["compute_dtypes"], draw.choice(DTYPES))),
            "axes": dict(axes),
        }


def operation_faults(page, db, questions):
    """The questions whose lines, order, sizes, remarks or caveats differ, and what `best` gave for each."""
    answers = []
    for one in questions:
        found = best(db, one["op"], None, one["axes"], one["dtype"], one["gpu"], None, one["pass"])
        lines = [
            [row["group_key"][7:19], row["match"], row["sizes"], row["remarks"], row["caveats"][1:]]
            for row in found.rows
            if row["source"] != SOURCE
        ]
        assert all(row["caveats"][0] == caveats.NOT_RANKED for row in found.rows[: len(lines)])
        answers.append([lines, any("The nearest below" in caveat for caveat in found.caveats)])
    states = [
        one | {"axis": ",".join(f"{name}={size}" for name, sizes in one["axes"].items() for size in sizes)}
        for one in questions
    ]
    return _differing(questions, page.evaluate(BEST, states), answers), answers


def apart_faults(page, db):
    """Of the pairs of groups that only a digest tells apart, those that differ from `compare`, and all."""
    pairs = db.sql("""
        WITH sides AS (
            SELECT group_key, arg_min(run_digest, (status <> 'passed', run_digest)) AS run,
                   [g.source, g.benchmark, g.family,
                    json_merge_patch(facets, '{"comparison_key": null}')::VARCHAR] AS plain
            FROM groups g JOIN runs USING (group_key) GROUP BY ALL
        )
        SELECT a.group_key[8:19], b.group_key[8:19], a.run, b.run
        FROM sides a JOIN sides b ON a.plain = b.plain AND a.group_key < b.group_key ORDER BY ALL""")
    pairs = list(pairs.table()[1])

    def named(facet, here, there):
        return [facet] if facet == "problem" else [facet, here, there]

    expected = [
        sorted(named(*one.values()) for one in comparing.compare(db, a, b).rows[0]["differences"])
        for _, _, a, b in pairs
    ]
    shown = [
        sorted(named(one["name"], one.get("here"), one.get("there")) for one in differences)
        for differences in page.evaluate(APART, [list(pair[:2]) for pair in pairs])
    ]
    return _differing(pairs, shown, expected), expected


def _differing(questions, shown, expected):
    return [
        {"question": question, "page": ours, "command": theirs}
        for question, ours, theirs in zip(questions, shown, expected, strict=True)
        if ours != theirs
    ]
