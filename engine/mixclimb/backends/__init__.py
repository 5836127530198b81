"""The contracts of other trainers: their data, their flags and their results."""
