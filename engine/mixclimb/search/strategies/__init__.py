"""The ways to search, by the names that users give them."""

from mixclimb.search.strategies.base import Strategy
from mixclimb.search.strategies.bayes import Bayes
from mixclimb.search.strategies.published import Climb, Climbmix, RandomSearch, RegMix

STRATEGIES: dict[str, type[Strategy]] = {
    "bayes": Bayes,
    "climb": Climb,
    "climbmix": Climbmix,
    "regmix": RegMix,
    "random": RandomSearch,
}
