"""For tests whose programs must run at an even pace."""

import functools


def despite_noise(test):
    """Other work on the machine spoils a timing now and then. A wrong prediction is wrong each time."""

    @functools.wraps(test)
    def attempt(*arguments, **named):
        for _ in range(3):
            try:
                return test(*arguments, **named)
            except (AssertionError, IndexError) as error:  # the latter where noise left no finding at all
                print("once more, after:", error)
        return test(*arguments, **named)

    return attempt
