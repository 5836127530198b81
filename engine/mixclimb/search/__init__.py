"""Proposes mixtures, picks one, and judges it against baselines. Needs no trainer."""

from mixclimb.search.ask_tell import Search
from mixclimb.search.choice import Choice
from mixclimb.search.earlier import Shift
from mixclimb.search.predictions import Estimate, Prediction
from mixclimb.search.verdicts import Verdict, compare

__all__ = ["Choice", "Estimate", "Prediction", "Search", "Shift", "Verdict", "compare"]
