"""Documents that only look like a task's examples."""

import random
import re
from collections import Counter


def junk_like(examples, count, seed=0):
    """Makes `count` documents of each kind, by the kind's name."""
    draw, words = random.Random(seed), " ".join(examples).split()
    keywords = [word for word, _ in Counter(re.findall(r"[^\W\d]{4,}", " ".join(examples))).most_common(400)]
    # A page with the examples' own pairs of words, but no run of words long enough to count as an overlap.
    page = [word for start in draw.choices(range(len(words) - 6), k=50) for word in words[start : start + 6]]

    def shuffled():
        own = " ".join(draw.choices(examples, k=2)).split()
        return " ".join(draw.sample(own, len(own)))

    def keyword_list():
        return draw.choice([", ", " ", "\n"]).join(draw.sample(keywords, min(120, len(keywords))))

    def changed_page():
        return " ".join(draw.choice(words) if draw.random() < 0.03 else word for word in page)

    kinds = {"shuffled": shuffled, "keywords": keyword_list, "copied": changed_page}
    return {name: [make() for _ in range(count)] for name, make in kinds.items()}
