"""Who may read each text. `decision.decide` says it for every row that a run publishes."""
