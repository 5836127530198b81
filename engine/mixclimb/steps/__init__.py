"""The kinds of step: what each is keyed on, and what it stores."""
