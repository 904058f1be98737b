"""Who may read each text. `decision.decide_access` decides it for every published row."""
