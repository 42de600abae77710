"""Folded stacks, with py-spy's frames among them."""

NAMES = ["main", "std::map<int, int>::find", "run (train.py:12)", "[unknown]", "naïve sum", "do_read_[k]"]


def write(directory, rng):
    stacks = [(["root", *rng.choices(NAMES, k=rng.randint(1, 6))], rng.randint(1, 10**6)) for _ in range(40)]
    text = "".join(f"{';'.join(path)} {count}\n" for path, count in stacks)
    (directory / "stacks.txt").write_text(text, encoding="utf-8")
    through_python = "stack in (select stack from frames where kind = 'python' and line = 12)"
    return {
        "select sum(value) from samples where ts is null": sum(count for _, count in stacks),
        f"select total(value) from samples where {through_python}": sum(
            count for path, count in stacks if NAMES[2] in path
        ),
    }
